"""Policies as data: finite-memory controllers."""

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints, frozen
from gym_nmrdp.world import MAX_ACTIONS

_NO_ACTIONS: Actions = frozen(np.zeros((0, 0, 0), dtype=np.int16))
_NO_PROBABILITIES: Floats = frozen(np.zeros((0, 0, 0, 0)))


class Policy:
    """At step h in state s with memory m, take action a with chance `probabilities[h, s, m, a]`.

    The memory starts at 0, and label l moves it to `memory[m, l]`. Shapes: float [H, S, M, A], int [M, L].
    """

    def __init__(self, probabilities: ArrayLike, memory: ArrayLike) -> None:
        table = checks.floats("probabilities", probabilities)
        if table.ndim != 4 or table.size == 0:
            raise checks.wrong_shape("probabilities", table.shape, "[H, S, M, A]")
        self._actions = _NO_ACTIONS
        self._probabilities = checks.distributions("probabilities", table)
        self._memory = _checked_memory(memory, table.shape[2])
        self._shape: tuple[int, ...] = table.shape

    @classmethod
    def deterministic(cls, actions: ArrayLike, memory: ArrayLike, n_actions: int) -> "Policy":
        """The policy that takes `actions[h, s, m]`."""
        n_actions = checks.integer("n_actions", n_actions, 1, MAX_ACTIONS)
        table = checks.indices("actions", actions, n_actions)
        if table.ndim != 3 or table.size == 0:
            raise checks.wrong_shape("actions", table.shape, "[H, S, M]")
        return cls.unchecked(table.astype(np.int16), _checked_memory(memory, table.shape[2]), n_actions)

    @classmethod
    def unchecked(cls, actions: Actions, memory: Ints, n_actions: int) -> "Policy":
        """`deterministic` for planners, whose output is valid by construction. Freezes both arrays."""
        policy = cls.__new__(cls)
        policy._actions, policy._probabilities = frozen(actions), _NO_PROBABILITIES
        policy._memory, policy._shape = frozen(memory), (*actions.shape, n_actions)
        return policy

    @classmethod
    def unchecked_stochastic(cls, probabilities: Floats, memory: Ints) -> "Policy":
        """The same for a table of probabilities."""
        policy = cls.unchecked(_NO_ACTIONS, memory, 0)
        policy._probabilities, policy._shape = frozen(probabilities), probabilities.shape
        return policy

    @classmethod
    def uniform(cls, horizon: int, n_states: int, n_actions: int, n_labels: int) -> "Policy":
        table = np.broadcast_to(1 / n_actions, (horizon, n_states, 1, n_actions))
        return cls(table, np.zeros((1, n_labels)))

    @property
    def shape(self) -> tuple[int, ...]:
        """(H, S, M, A)."""
        return self._shape

    @property
    def memory(self) -> Ints:
        return self._memory

    @property
    def probabilities(self) -> Floats:
        if not self._probabilities.size:
            checks.fits_in_memory("the policy's probabilities", *self._shape)
            chosen = self._actions[..., None] == np.arange(self._shape[3])
            self._probabilities = frozen(chosen.astype(float))
        return self._probabilities

    @property
    def tables(self) -> tuple[Actions, Floats, Ints]:
        """For kernels: the actions [H, S, M] or, if that is empty, the probabilities; and the memory."""
        return self._actions, self._probabilities, self._memory

    def __repr__(self) -> str:
        return "Policy(horizon {}, {} states, {} memory states, {} actions)".format(*self._shape)


def check_policy_fits(policy: object, horizon: int, n_states: int, n_actions: int, n_labels: int) -> None:
    if not isinstance(policy, Policy):
        raise checks.InputError(f"expected a Policy, not {type(policy).__name__}")
    H, S, _, A = policy.shape
    found, wanted = (H, S, A, policy.memory.shape[1]), (horizon, n_states, n_actions, n_labels)
    if found != wanted:
        raise checks.InputError(
            f"the policy is for (horizon, states, actions, labels) = {found}, but the task has {wanted}"
        )


def _checked_memory(memory: ArrayLike, size: int) -> Ints:
    table = checks.indices("memory", memory, size)
    if table.ndim != 2 or table.shape[0] != size or table.size == 0:
        raise checks.wrong_shape("memory", table.shape, f"[{size}, labels], one row a memory state")
    return table

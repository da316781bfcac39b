"""Policies as data: finite-memory controllers."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Immutable, Ints, frozen
from gym_nmrdp.world import MAX_ACTIONS

_NO_ACTIONS: Actions = frozen(np.zeros((0, 0, 0), dtype=np.int16))
_NO_PROBABILITIES: Floats = frozen(np.zeros((0, 0, 0, 0)))


class PolicyTables(NamedTuple):
    """A policy as kernels take it: `actions` [T, S, M] or, if that is empty, `chances` [T, S, M, A].

    T is the horizon, or 1 if every step is alike.
    """

    actions: Actions
    chances: Floats
    memory: Ints


class Policy(Immutable):
    """At step h in state s with memory m, take action a with chance `probabilities[h, s, m, a]`.

    The memory starts at 0, and label l moves it to `memory[m, l]`. Shapes: float [H, S, M, A], int [M, L].
    """

    _stored: PolicyTables
    _shape: tuple[int, ...]
    _any_horizon = False

    def __init__(self, probabilities: ArrayLike, memory: ArrayLike) -> None:
        table = _checked_probabilities(probabilities, "H", "S", "M", "A")
        self._stored = PolicyTables(_NO_ACTIONS, table, _checked_memory(memory, table.shape[2]))
        self._shape = table.shape

    @classmethod
    def stationary(cls, probabilities: ArrayLike, memory: ArrayLike) -> Policy:
        """The policy that uses `probabilities[s, m, a]` on every step. It fits any horizon, and its shape has H = 1."""
        table = _checked_probabilities(probabilities, "S", "M", "A")
        policy = cls.unchecked_stochastic(table[None], _checked_memory(memory, table.shape[1]))
        policy._any_horizon = True
        return policy

    @classmethod
    def deterministic(cls, actions: ArrayLike, memory: ArrayLike, n_actions: int) -> Policy:
        """The policy that takes `actions[h, s, m]`."""
        n_actions = checks.integer("n_actions", n_actions, 1, MAX_ACTIONS)
        table = checks.indices("actions", actions, n_actions)
        if table.ndim != 3 or table.size == 0:
            raise checks.wrong_shape("actions", table.shape, "[H, S, M]")
        return cls.unchecked(table.astype(np.int16), _checked_memory(memory, table.shape[2]), n_actions)

    @classmethod
    def unchecked(cls, actions: Actions, memory: Ints, n_actions: int) -> Policy:
        """`deterministic` for planners, whose output is valid by construction. Freezes both arrays."""
        return cls._of(PolicyTables(_own(actions), _NO_PROBABILITIES, _own(memory)), (*actions.shape, n_actions))

    @classmethod
    def unchecked_stochastic(cls, probabilities: Floats, memory: Ints) -> Policy:
        """The same for a table of probabilities."""
        return cls._of(PolicyTables(_NO_ACTIONS, _own(probabilities), _own(memory)), probabilities.shape)

    @classmethod
    def uniform(cls, horizon: int, n_states: int, n_actions: int, n_labels: int) -> Policy:
        """Every action with equal chance. It is stored once, whatever the horizon."""
        once = cls.stationary(np.broadcast_to(1 / n_actions, (n_states, 1, n_actions)), np.zeros((1, n_labels)))
        return cls._of(once.stored, (checks.integer("horizon", horizon, 1), *once.shape[1:]))

    @classmethod
    def _of(cls, stored: PolicyTables, shape: tuple[int, ...]) -> Policy:
        policy = cls.__new__(cls)
        policy._stored, policy._shape = stored, shape
        return policy

    @property
    def shape(self) -> tuple[int, ...]:
        """(H, S, M, A)."""
        return self._shape

    @property
    def memory(self) -> Ints:
        return self._stored.memory

    @cached_property
    def probabilities(self) -> Floats:
        actions, chances, _ = self._stored
        if actions.size:
            checks.fits_in_memory("the policy's probabilities", *self._shape)
            chances = (actions[..., None] == np.arange(self._shape[3])).astype(float)
        return frozen(chances) if chances.shape == self._shape else np.broadcast_to(chances, self._shape)

    @property
    def stored(self) -> PolicyTables:
        return self._stored

    @property
    def tables(self) -> tuple[Actions, Floats, Ints]:
        """The actions [H, S, M] or, if that is empty, the probabilities; and the memory."""
        actions, chances, memory = self._stored
        return actions, self.probabilities if chances.size else chances, memory

    def __repr__(self) -> str:
        return "Policy(horizon {}, {} states, {} memory states, {} actions)".format(*self._shape)


def check_policy_fits(policy: object, horizon: int, n_states: int, n_actions: int, n_labels: int) -> None:
    if not isinstance(policy, Policy):
        raise checks.InputError(f"expected a Policy, not {type(policy).__name__}")
    H, S, _, A = policy.shape
    found, wanted = (
        (horizon if policy._any_horizon else H, S, A, policy.memory.shape[1]),
        (horizon, n_states, n_actions, n_labels),
    )
    if found != wanted:
        raise checks.InputError(
            f"the policy is for (horizon, states, actions, labels) = {found}, but the task has {wanted}"
        )


def _own[Array: NDArray[Any]](array: Array) -> Array:
    """Read-only, and not a view that could still be written through what it is a view of."""
    base = array.base
    return frozen(array.copy() if isinstance(base, np.ndarray) and base.flags.writeable else array)


def _checked_probabilities(probabilities: ArrayLike, *axes: str) -> Floats:
    table = checks.floats("probabilities", probabilities)
    if table.ndim != len(axes) or table.size == 0:
        raise checks.wrong_shape("probabilities", table.shape, f"[{', '.join(axes)}]")
    return checks.distributions("probabilities", table)


def _checked_memory(memory: ArrayLike, size: int) -> Ints:
    table = checks.indices("memory", memory, size)
    if table.ndim != 2 or table.shape[0] != size or table.size == 0:
        raise checks.wrong_shape("memory", table.shape, f"[{size}, labels], one row a memory state")
    return table

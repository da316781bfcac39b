"""A task: a finite-horizon world whose reward is paid by a machine."""

import hashlib
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, AlphabetLike, as_alphabet, numbered
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.world import World
from gym_nmrdp.world.grid import Grid
from gym_nmrdp.world.reachability import frontiers

MAX_HORIZON = 1_000_000


def check_size(horizon: object, n_states: int, n_machine_states: int) -> int:
    """Return the horizon, or refuse a task whose value table could not be held."""
    steps = checks.integer("horizon", horizon, 1, MAX_HORIZON)
    checks.fits_in_memory("the values by step, state and machine state", steps + 1, n_states, n_machine_states)
    return steps


@dataclass(frozen=True, init=False, eq=False, repr=False)
class NMRDP:
    """A non-Markovian reward decision process. Every episode lasts exactly `horizon` steps.

    transitions: [S, A, S], or SciPy sparse [S * A, S]
    initial:     [S]
    labels:      int [S] (of the state entered), [S, A] or [S, A, S]
    base_reward: [S, A] or [S, A, S], paid beside the machine's reward
    alphabet, layout: optional names for the labels and places for the states, used in pictures and files
    discount:    a return is the sum of discount**h * reward_h, for h from 0. `final` is part of the last reward
    """

    world: World
    machine: RewardMachine
    horizon: int
    alphabet: Alphabet
    layout: Layout | None
    discount: float = 1.0

    def __init__(
        self,
        transitions: Any,
        initial: ArrayLike,
        labels: ArrayLike,
        machine: RewardMachine,
        horizon: int,
        base_reward: ArrayLike | None = None,
        *,
        alphabet: AlphabetLike | None = None,
        layout: Layout | None = None,
        discount: float = 1.0,
    ) -> None:
        world = World.from_arrays(transitions, initial, labels, _labels_read(machine), base_reward)
        self._assemble(world, machine, horizon, alphabet, layout, discount)

    @classmethod
    def from_world(
        cls,
        world: World,
        machine: RewardMachine,
        horizon: int,
        *,
        alphabet: AlphabetLike | None = None,
        layout: Layout | None = None,
        discount: float = 1.0,
    ) -> NMRDP:
        """Put a machine on a world that is already built, such as another task's."""
        task = cls.__new__(cls)
        task._assemble(world, machine, horizon, alphabet, layout, discount)
        return task

    @classmethod
    def on_grid(cls, grid: Grid, alphabet: Alphabet, machine: RewardMachine, horizon: int, slip: float) -> NMRDP:
        return cls.from_world(grid.world(alphabet, slip), machine, horizon, alphabet=alphabet, layout=grid.layout())

    def discounted(self, discount: float) -> NMRDP:
        """The same task with another discount."""
        task = NMRDP.__new__(NMRDP)
        task._assemble(self.world, self.machine, self.horizon, self.alphabet, self.layout, discount)
        return task

    def _assemble(
        self,
        world: World,
        machine: RewardMachine,
        horizon: int,
        alphabet: AlphabetLike | None,
        layout: Layout | None,
        discount: float,
    ) -> None:
        L = world.labelling.n_labels
        if _labels_read(machine) != L:
            raise checks.InputError(f"the machine reads {machine.n_labels} labels, but the world shows {L}")
        if layout is not None and layout.cells.shape != (world.n_states, 2):
            raise checks.wrong_shape("layout.cells", layout.cells.shape, f"[{world.n_states}, 2]")
        vars(self).update(
            world=world,
            machine=machine,
            horizon=check_size(horizon, world.n_states, machine.n_states),
            alphabet=numbered(L) if alphabet is None else as_alphabet(alphabet, L),
            layout=layout,
            discount=checks.discount(discount),
        )

    @property
    def n_states(self) -> int:
        return self.world.n_states

    @property
    def n_actions(self) -> int:
        return self.world.n_actions

    @property
    def n_labels(self) -> int:
        return self.machine.n_labels

    @property
    def reward_range(self) -> tuple[float, float]:
        """Bounds on the reward of any one step, the last step with its `final` included."""
        machine, base = self.machine, self.world.outcomes.reward
        paid = np.stack([machine.reward, machine.reward + machine.final[machine.next_state]])
        return float(paid.min() + base.min()), float(paid.max() + base.max())

    @property
    def fingerprint(self) -> str:
        """Changes whenever anything that a run can depend on does."""
        world, machine, labelling = self.world, self.machine, self.world.labelling
        digest = hashlib.sha256(f"{self.horizon} {self.n_actions} {labelling.table.shape}".encode())
        for array in (*world.outcomes, world.initial, labelling.table, labelling.ended, *machine.tables):
            digest.update(np.ascontiguousarray(array).data)
        if self.discount < 1:
            digest.update(repr(self.discount).encode())
        return digest.hexdigest()[:16]

    def __deepcopy__(self, memo: object) -> NMRDP:
        return self  # immutable, and Gymnasium copies an env's arguments freely

    def __repr__(self) -> str:
        sizes = f"{self.n_states} states, {self.n_actions} actions, horizon {self.horizon}"
        sizes += f", discount {self.discount:g}" * (self.discount < 1)
        return f"NMRDP({sizes}, {self.machine})"


def warn_if_never_paid(task: NMRDP, name: object) -> NMRDP:
    """Warn if no episode can come to any of the machine's positive rewards, or of its costs if it has only those."""
    machine, out = task.machine, task.world.outcomes
    sign = 1 if max(machine.reward.max(), machine.final.max()) > 0 else -1
    pays = (sign * machine.reward > 0) | (sign * machine.final[machine.next_state] > 0)
    if out.reward.any() and not pays.any():
        return task
    if not any(
        pays[x.sources, out.label[x.outcomes]].any() for x in frontiers(task.world, machine.next_state, task.horizon)
    ):
        message = f"{name}: no policy can ever be paid by the machine within {task.horizon} steps"
        warnings.warn(message, checks.TaskWarning, stacklevel=4)
    return task


def _labels_read(machine: object) -> int:
    if not isinstance(machine, RewardMachine):
        raise checks.InputError(f"machine must be a RewardMachine, not {type(machine).__name__}")
    return machine.n_labels

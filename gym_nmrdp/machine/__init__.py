"""Reward machines: automata that read one label a step and pay for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats, Immutable, Ints
from gym_nmrdp.machine import automata

MAX_COPIES = 1000


class MachineTables(NamedTuple):
    """A true or a believed machine, as kernels take it.

    `reward` is [1, U, L], or [S * A, U, L] if it also depends on the state and action.
    """

    next_state: Ints
    reward: Floats
    final: Floats

    def gains(self) -> Floats:
        """What each edge [U, L] adds to the total, `final` included, at the first state and action."""
        return np.asarray(self.reward[0] + self.final[self.next_state] - self.final[:, None])


@dataclass(frozen=True, init=False, eq=False, repr=False)
class RewardMachine(Immutable):
    """In state u, label l pays `reward[u, l]` and leads to `next_state[u, l]`. The start is state 0.

    `final[u]` is paid as well if the episode ends in u. Shapes: int [U, L], float [U, L], float [U].
    """

    next_state: Ints
    reward: Floats
    final: Floats

    def __init__(self, next_state: ArrayLike, reward: ArrayLike, final: ArrayLike | None = None) -> None:
        shape = checks.floats("next_state", next_state).shape
        if len(shape) != 2 or 0 in shape:
            raise checks.wrong_shape("next_state", shape, "[states, labels], with at least one of each")
        object.__setattr__(self, "next_state", checks.indices("next_state", next_state, shape[0]))
        object.__setattr__(self, "reward", checks.floats("reward", reward))
        object.__setattr__(self, "final", checks.floats("final", np.zeros(shape[0]) if final is None else final))
        if self.reward.shape != shape:
            raise checks.wrong_shape("reward", self.reward.shape, f"{list(shape)}, like next_state")
        if self.final.shape != shape[:1]:
            raise checks.wrong_shape("final", self.final.shape, f"[{shape[0]}], one entry a state")

    @property
    def n_states(self) -> int:
        return int(self.next_state.shape[0])

    @property
    def n_labels(self) -> int:
        return int(self.next_state.shape[1])

    @property
    def tables(self) -> MachineTables:
        return MachineTables(self.next_state, self.reward[None], self.final)

    def column(self, label: int) -> tuple[Ints, Floats]:
        """Where this label leads from each state, and what it pays there."""
        return self.next_state[:, label], self.reward[:, label]

    def rewards(self, word: Iterable[int]) -> Floats:
        """What each label of `word` pays, without `final`."""
        return self._read(word)[0]

    def total(self, word: Iterable[int]) -> float:
        """The return of an episode whose labels are `word`, with `final`."""
        paid, state = self._read(word)
        return float(paid.sum() + self.final[state])

    def minimised(self) -> RewardMachine:
        """The equivalent machine with the fewest states, numbered breadth first."""
        classes = self._classes()
        moves = np.unique(classes, return_index=True)[1][classes][self.next_state]
        states, table = automata.explore(0, lambda state: moves[state].tolist())
        return RewardMachine(table, self.reward[states], self.final[states])

    def inflated(self, copies: int) -> RewardMachine:
        """The same rewards from `copies` times as many states: it also counts the steps, modulo `copies`."""
        U, copies = self.n_states, checks.integer("copies", copies, 1, MAX_COPIES)
        next_state = np.vstack([self.next_state + U * ((copy + 1) % copies) for copy in range(copies)])
        return RewardMachine(next_state, np.tile(self.reward, (copies, 1)), np.tile(self.final, copies))

    def terminal_states(self) -> Bools:
        """[U]: whether a state pays nothing more, and no word changes its `final`."""
        classes = self._classes()
        return np.asarray((classes[self.next_state] == classes[:, None]).all(axis=1) & ~self.reward.any(axis=1))

    def _classes(self) -> Ints:
        outputs = [(*row, final) for row, final in zip(self.reward.tolist(), self.final.tolist(), strict=True)]
        return np.array(automata.equivalence_classes(self.next_state, outputs))

    def counterexample(self, other: RewardMachine, tolerance: float = 0.0) -> list[int] | None:
        """A shortest word on which the two machines differ in the last reward or in `final`, if there is one."""
        self._check_labels(other)
        for u, v, word in automata.joint_states(self.next_state, other.next_state):
            finals = self.final[self.next_state[u]] - other.final[other.next_state[v]]
            differs = np.maximum(np.abs(self.reward[u] - other.reward[v]), np.abs(finals)) > tolerance
            if differs.any():
                return [*word(), int(differs.argmax())]
        return None

    def equivalent(self, other: RewardMachine, tolerance: float = 0.0) -> bool:
        return self.counterexample(other, tolerance) is None

    def same_totals(self, other: RewardMachine, length: int, tolerance: float = 1e-6) -> bool:
        """Whether every word of this length has the same `total` in both, whichever steps pay it."""
        difference = self.minus(other)
        high = low = difference.final
        for _ in range(checks.integer("length", length, 0)):
            high = (difference.reward + high[difference.next_state]).max(axis=1)
            low = (difference.reward + low[difference.next_state]).min(axis=1)
        return bool(max(high[0], -low[0]) <= checks.number("tolerance", tolerance, 0))

    def minus(self, other: RewardMachine) -> RewardMachine:
        """The machine that pays what this one does, less what `other` does."""
        self._check_labels(other)
        mine, theirs = self.next_state.tolist(), other.next_state.tolist()
        pairs, table = automata.explore((0, 0), lambda pair: zip(mine[pair[0]], theirs[pair[1]], strict=True))
        u, v = np.array(pairs).T
        return RewardMachine(table, self.reward[u] - other.reward[v], self.final[u] - other.final[v])

    def _check_labels(self, other: RewardMachine) -> None:
        if other.n_labels != self.n_labels:
            raise checks.InputError(f"one machine reads {self.n_labels} labels, and the other {other.n_labels}")

    def _read(self, word: Iterable[int]) -> tuple[Floats, int]:
        state, paid = 0, []
        for label in checks.indices("word", list(word), self.n_labels).tolist():
            paid.append(self.reward[state, label])
            state = self.next_state[state, label]
        return np.array(paid, dtype=float), state

    def __repr__(self) -> str:
        return f"RewardMachine({self.n_states} states, {self.n_labels} labels)"

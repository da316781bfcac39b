"""The Markovian part of a task: where each action may lead, and which label that shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats, Immutable, Ints, frozen

MAX_ACTIONS = 2**15 - 1  # policies store actions as int16


class Outcomes(NamedTuple):
    """The outcomes of pair p = state * A + action are entries start[p]:stop[p] of the other arrays."""

    start: Ints
    stop: Ints
    probability: Floats
    next_state: Ints
    label: Ints
    reward: Floats


@dataclass(frozen=True, eq=False)
class Labelling(Immutable):
    """The label of every step (s, a, s'), possible or not, so it gives nothing of the dynamics away.

    `table` broadcasts to [S, A, S]. Every step from a state marked in `ended` [S] shows the last label.
    """

    table: Ints
    n_labels: int
    ended: Bools

    def __post_init__(self) -> None:
        self._freeze()

    def __call__(self, state: Any, action: Any, next_state: Any) -> Ints:
        """Labels of steps, given as integers or as arrays that broadcast together."""
        rows, columns, depth = self.table.shape
        label = self.table[state % rows, action % columns, next_state % depth]
        return np.where(self.ended[state], self.n_labels - 1, label)

    def enters(self) -> Bools:
        """[L, S]: whether some step with this label ends in this state."""
        enters = np.zeros((self.n_labels, len(self.ended)), dtype=bool)
        if self.table.shape[2] == 1:
            enters[np.unique(self.table)] = True
        else:
            enters[self.table, np.arange(len(self.ended))] = True
        enters[-1] |= self.ended
        return enters

    def shows(self, n_actions: int) -> Bools:
        """[S * A, L]: whether some step from this pair has this label. It has one row if all are alike."""
        rows, columns, _ = self.table.shape
        shows = np.zeros((rows, columns, self.n_labels), dtype=bool)
        np.put_along_axis(shows, self.table, True, axis=2)
        if self.ended.any():
            shows = np.broadcast_to(shows, (len(self.ended), n_actions, self.n_labels)).copy()
            shows[self.ended] = np.arange(self.n_labels) == self.n_labels - 1
        return shows.reshape(-1, self.n_labels)


@dataclass(frozen=True, eq=False)
class World(Immutable):
    """Sparse dynamics with labels and base rewards. Build one with `from_arrays` or `from_outcomes`."""

    n_states: int
    n_actions: int
    initial: Floats
    outcomes: Outcomes
    labelling: Labelling

    @property
    def pairs(self) -> Ints:
        """The pair state * A + action that each outcome belongs to."""
        return np.repeat(np.arange(self.n_states * self.n_actions), self.outcomes.stop - self.outcomes.start)

    @cached_property
    def shown_labels(self) -> Ints:
        """The labels that some possible step has."""
        return frozen(np.unique(self.outcomes.label))

    def outcomes_between(self, first_pairs: Ints, last_pairs: Ints) -> tuple[Ints, Ints]:
        """The outcomes of N ranges of pairs, ends included, and for each outcome the number of its range."""
        stop = self.outcomes.stop[last_pairs]
        counts = stop - self.outcomes.start[first_pairs]
        owner = np.repeat(np.arange(len(counts)), counts)
        return np.arange(len(owner)) + (stop - counts.cumsum())[owner], owner

    def without_rewards(self) -> World:
        out = self.outcomes
        rows = self.pairs, out.next_state, out.probability, np.zeros_like(out.reward)
        return World.from_outcomes(*rows, self.n_actions, self.initial, self.labelling)

    @staticmethod
    def from_arrays(
        transitions: Any, initial: ArrayLike, labels: ArrayLike, n_labels: int, base_reward: ArrayLike | None
    ) -> World:
        """See `NMRDP` for the shapes."""
        matrix = _transition_matrix(transitions)
        S = int(matrix.shape[1])
        A = int(matrix.shape[0]) // S
        pair, next_state = matrix.row.astype(np.int64), matrix.col.astype(np.int64)

        table = checks.indices("labels", labels, n_labels)
        if table.shape not in ((S,), (S, A), (S, A, S)):
            raise checks.wrong_shape("labels", table.shape, f"[{S}], [{S}, {A}] or [{S}, {A}, {S}]")
        table = table.reshape((1, 1, S) if table.ndim == 1 else (S, A, -1))

        base = checks.floats("base_reward", np.zeros((S, A)) if base_reward is None else base_reward)
        if base.shape not in ((S, A), (S, A, S)):
            raise checks.wrong_shape("base_reward", base.shape, f"[{S}, {A}] or [{S}, {A}, {S}]")
        reward = np.broadcast_to(base.reshape(S * A, -1), (S * A, S))[pair, next_state]

        labelling = Labelling(table, n_labels, np.zeros(S, dtype=bool))
        return World.from_outcomes(pair, next_state, matrix.data.astype(float), reward, A, initial, labelling)

    @staticmethod
    def from_outcomes(
        pair: Ints,
        next_state: Ints,
        probability: Floats,
        reward: Floats,
        n_actions: int,
        initial: ArrayLike,
        labelling: Labelling,
    ) -> World:
        """One entry per outcome, in any order. Those that agree in all but probability are merged."""
        S, A = len(labelling.ended), checks.integer("the number of actions", n_actions, 1, MAX_ACTIONS)
        start = checks.floats("initial", initial)
        if start.shape != (S,):
            raise checks.wrong_shape("initial", start.shape, f"[{S}], one probability a state")
        sums = _checked_sums(pair, next_state, probability, S, A)

        order = np.lexsort((reward, next_state, pair))
        order = order[probability[order] > 0]
        pair, next_state, reward = pair[order], next_state[order], reward[order]
        differs = (np.diff(pair) != 0) | (np.diff(next_state) != 0) | (np.diff(reward) != 0)
        first = np.flatnonzero(np.concatenate([[True], differs]))
        pair, next_state, reward = pair[first], next_state[first], reward[first]
        merged = np.add.reduceat(probability[order], first) / sums[pair]

        bounds = frozen(np.searchsorted(pair, np.arange(S * A + 1)))
        label = labelling(pair // A, pair % A, next_state)
        outcomes = Outcomes(bounds[:-1], bounds[1:], frozen(merged), frozen(next_state), frozen(label), frozen(reward))
        return World(S, A, checks.distributions("initial", start), outcomes, labelling)


def _transition_matrix(transitions: Any) -> Any:
    """Either accepted form as a COO array [S * A, S]."""
    is_sparse: bool = scipy.sparse.issparse(transitions)
    if is_sparse:
        shape = tuple(transitions.shape)
        if len(shape) != 2 or 0 in shape or shape[0] % shape[1]:
            raise checks.wrong_shape("sparse transitions", shape, "[S * A, S]")
        if transitions.dtype.kind not in "biuf":
            raise checks.InputError(f"transitions must hold real numbers, not {transitions.dtype}")
        checks.fits_in_memory("the states and actions", shape[0], itemsize=64)
        return scipy.sparse.coo_array(transitions)
    dense = checks.floats("transitions", transitions)
    if dense.ndim != 3 or dense.shape[0] != dense.shape[2] or dense.size == 0:
        raise checks.wrong_shape("transitions", dense.shape, "[S, A, S]")
    return scipy.sparse.coo_array(dense.reshape(-1, dense.shape[2]))


def _checked_sums(pair: Ints, next_state: Ints, probability: Floats, S: int, A: int) -> Floats:
    bad = np.flatnonzero(~(probability >= 0))
    if bad.size:
        i = bad[0]
        raise checks.InputError(
            f"transitions[{pair[i] // A}, {pair[i] % A}, {next_state[i]}] is {probability[i]:g}, "
            "but a probability cannot be negative or NaN"
        )
    sums = np.bincount(pair, probability, minlength=S * A).astype(float)
    checks.distributions("transitions", sums.reshape(S, A, 1))
    return sums

"""Empirical dynamics, kept as sparse as the world."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.world import Outcomes


class Counts:
    """For each row (a state and action, say): its visits, and the outcomes seen with their frequencies.

    `growth` adds up 1 / visits over all steps, which is about the sum of the logarithms of the counts.
    """

    def __init__(self, n_rows: int) -> None:
        checks.fits_in_memory("the visit counts", n_rows, itemsize=128)
        self.visits = np.zeros(n_rows)
        self.growth = 0.0
        self.seen = np.zeros(n_rows, dtype=np.int64)
        self.tally = np.zeros((n_rows, 1))
        self.next_state = np.zeros((n_rows, 1), dtype=np.int64)
        self.label = np.zeros((n_rows, 1), dtype=np.int64)
        self._frequency = np.zeros((n_rows, 1))
        self._lay_out()

    def record(self, rows: Ints, next_states: Ints, labels: Ints) -> None:
        done = 0
        while done < len(rows):
            done, growth = _record(self.visits, self.seen, self.tally, self._slots, rows, next_states, labels, done)
            self.growth += growth
            if done < len(rows):
                self._widen()

    def _widen(self) -> None:
        self.tally, self._frequency = (np.hstack([x, np.zeros_like(x)]) for x in (self.tally, self._frequency))
        self.next_state, self.label = (np.hstack([x, np.zeros_like(x)]) for x in (self.next_state, self.label))
        self._lay_out()

    def _lay_out(self) -> None:
        start = np.arange(len(self.seen)) * self.tally.shape[1]
        views = self._frequency.ravel(), self.next_state.ravel(), self.label.ravel()
        self.outcomes = Outcomes(start, start + self.seen, *views, np.zeros(self.tally.size))
        self._slots = self.outcomes[:5]  # a plain tuple is quicker to hand to a kernel


@kernel
def _record(
    visits: Floats,
    seen: Ints,
    tally: Floats,
    slots: tuple[Ints, Ints, Floats, Ints, Ints],
    rows: Ints,
    next_states: Ints,
    labels: Ints,
    first: int,
) -> tuple[int, float]:
    """Count steps from `first` on. Returns the first that found its row full, or their number, and the growth."""
    (start, stop, frequency, successor, label), growth = slots, 0.0
    for i in range(first, len(rows)):
        row, slot = rows[i], 0
        while slot < seen[row] and successor[start[row] + slot] != next_states[i]:
            slot += 1
        if slot == tally.shape[1]:
            return i, growth
        if slot == seen[row]:
            successor[start[row] + slot], label[start[row] + slot] = next_states[i], labels[i]
            seen[row] += 1
            stop[row] += 1
        tally[row, slot] += 1
        visits[row] += 1
        growth += 1 / visits[row]
        for other in range(seen[row]):
            frequency[start[row] + other] = tally[row, other] / visits[row]
    return len(rows), growth

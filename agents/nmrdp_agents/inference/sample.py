"""Scored words, laid out so that a candidate machine reads them all in one fast pass."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from nmrdp_agents.inference.factors import Factors, product

MAX_LABELS = 256  # a word is held as bytes
WORKING_WORDS = 400  # a larger sample is searched in parts of this size, and the finds are judged on all of it

Counts = NDArray[np.int32]
Runs = tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.uint32], Counts]


class Reading(NamedTuple):
    """What a score measures: the total of `word`, less that of `less`. A word is paid `final` if it ends its episode.

    So an episode is one word, a comparison is two that end, and a stretch of steps is a prefix less a shorter one.
    """

    word: bytes
    less: bytes = b""
    word_ends: bool = True
    less_ends: bool = False


class Sample:
    """N distinct readings, each with how often it was seen and the mean and scatter of its scores.

    `covariates` [C, N] are further counts for each that may explain its score.
    """

    def __init__(
        self,
        readings: Sequence[Reading],
        n_labels: int,
        weight: Floats,
        mean: Floats,
        scatter: Floats,
        covariates: Floats,
    ) -> None:
        self.readings, self.n_labels = readings, n_labels
        self.weight, self.mean, self.scatter, self.covariates = weight, mean, scatter, covariates
        letters, stops = self.spelled()
        first, label, run, by_label = _run_lengths(letters, stops, n_labels, len(readings))
        ends = [x.word_ends for x in readings] + [x.less_ends for x in readings[: len(stops) - len(readings)]]
        self._runs = first, label, run, np.array(ends, np.int32)
        self._shared = np.hstack(
            [by_label.sum(axis=1, keepdims=True), by_label, covariates.T], dtype=np.int32, casting="unsafe"
        )

    @staticmethod
    def of(readings: Sequence[Reading], scores: Floats, n_labels: int, covariates: Floats | None = None) -> Sample:
        """Pools the readings that agree, covariates included."""
        covariates = np.zeros((0, len(readings))) if covariates is None else covariates
        keys = zip(readings, map(bytes, covariates.T), strict=True) if len(covariates) else readings
        numbers: dict[object, int] = {}
        group = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        first, weight = np.unique(group, return_index=True)[1], np.bincount(group).astype(float)
        mean = np.bincount(group, scores) / weight
        scatter = np.bincount(group, (scores - mean[group]) ** 2).astype(float)
        return Sample([readings[i] for i in first], n_labels, weight, mean, scatter, covariates[:, first])

    @staticmethod
    def unpooled(readings: Sequence[Reading], scores: Floats, n_labels: int, covariates: Floats) -> Sample:
        return Sample(readings, n_labels, np.ones(len(scores)), scores, np.zeros(len(scores)), covariates)

    def spelled(self) -> tuple[NDArray[np.uint8], Ints]:
        """All words end to end, and where each stops. Those taken off follow the others, if any reading has one."""
        words, less, _, less_ends = zip(*self.readings, strict=True)
        words += less if any(less) or any(less_ends) else ()
        return np.frombuffer(b"".join(words), np.uint8), np.cumsum(list(map(len, words)))

    def take(self, chosen: Ints) -> Sample:
        columns = self.weight[chosen], self.mean[chosen], self.scatter[chosen], self.covariates[:, chosen]
        return Sample([self.readings[i] for i in chosen], self.n_labels, *columns)

    def rescored(self, weight: Floats, mean: Floats, scatter: Floats) -> Sample:
        other = copy.copy(self)
        other.weight, other.mean, other.scatter = weight, mean, scatter
        return other

    def __len__(self) -> int:
        return len(self.readings)

    def features(self, factors: Factors) -> Counts:
        """For each reading [N, d]. Of each factor: the uses of each edge, the state reached, the steps from each
        state and the moves that each label makes. Then its length, the count of each label, and the covariates."""
        return _count(*product(factors), np.array(list(map(len, factors))), self._runs, self._shared)

    def check_room_for(self, n_states: int) -> None:
        size = n_states * (self.n_labels + 2) + self.n_labels + self._shared.shape[1]
        checks.fits_in_memory("the edge counts of every word", size, len(self), itemsize=4)


@kernel
def _run_lengths(letters: NDArray[np.uint8], stops: Ints, L: int, N: int) -> Runs:
    """Each word's first run of one label, each run's label and length, and each reading's count of each label.

    Word i belongs to reading i % N, negatively from i = N on.
    """
    first, counts, size, at = np.zeros(len(stops) + 1, np.uint32), np.zeros((N, L), np.int32), 0, 0
    label, run = np.empty(len(letters), np.uint8), np.empty(len(letters), np.uint32)
    for i in range(len(stops)):
        while at < stops[i]:
            start = at
            while at < stops[i] and letters[at] == letters[start]:
                at += 1
            label[size], run[size], size = letters[start], at - start, size + 1
            counts[i % N, letters[start]] += at - start if i < N else start - at
        first[i + 1] = size
    return first, label[:size].copy(), run[:size].copy(), counts


@kernel
def _columns(table: Ints, states: Ints, sizes: Ints) -> tuple[NDArray[np.uint32], Ints, int]:
    """The features [U * L, 3 * F] that each edge of the product counts in, those of each last state [U, F], and
    how many the factors have. What is not counted goes to the next feature after them."""
    (U, L), F = table.shape, len(sizes)
    spare, at = (sizes * (L + 2) + L).sum(), 0
    counted, last = np.full((U * L, 3 * F), spare, np.uint32), np.empty((U, F), np.int64)
    for f in range(F):
        for u in range(U):
            own = states[u, f]
            last[u, f] = at + sizes[f] * L + own
            for x in range(L):
                counted[u * L + x, 3 * f] = at + own * L + x
                counted[u * L + x, 3 * f + 1] = last[u, f] + sizes[f]
                if states[table[u, x], f] != own:
                    counted[u * L + x, 3 * f + 2] = at + sizes[f] * (L + 2) + x
        at += sizes[f] * (L + 2) + L
    return counted, last, spare


@kernel
def _count(table: Ints, states: Ints, sizes: Ints, runs: Runs, shared: Counts) -> Counts:
    """Reads the words with the product of the factors."""
    (first, label, run, ends), (U, L), N = runs, table.shape, len(shared)
    counted, last, spare = _columns(table, states, sizes)
    leads_to, features = np.empty(U * L, np.uint32), np.zeros((N, spare + shared.shape[1]), np.int32)
    for u, x in np.ndindex(U, L):
        leads_to[u * L + x] = L * table[u, x]
    for i in range(len(ends)):
        n, sign, here = np.uint32(i if i < N else i - N), 1 if i < N else -1, np.uint32(0)
        for r in range(first[i], first[i + 1]):
            edge, left = np.uint32(here + label[r]), np.int64(run[r])
            while (left > 1) & (leads_to[edge] != here):  # the rest of a run on a loop is counted at once
                for k in range(counted.shape[1]):
                    features[n, counted[edge, k]] += sign
                here, left = leads_to[edge], left - 1
                edge = np.uint32(here + label[r])
            for f in range(len(sizes)):
                features[n, counted[edge, 3 * f]] += sign * left
                features[n, counted[edge, 3 * f + 1]] += sign * left
                features[n, counted[edge, 3 * f + 2]] += sign * left
            here = leads_to[edge]
        for f in range(len(sizes)):
            features[n, last[here // np.uint32(L), f]] += sign * ends[i]
    for i in range(N):
        for j in range(shared.shape[1]):
            features[i, spare + j] = shared[i, j]
    return features

"""Scored words, laid out so that a candidate machine reads them all in one fast pass."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from nmrdp_agents.inference.factors import Factors, n_features

MAX_LABELS = 256  # a word is held as bytes

Counts = NDArray[np.float32]  # whole numbers, at half the memory traffic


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

    `covariates` [C, N] are further numbers about each that may explain its score.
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
        words, less, ends, less_ends = zip(*readings, strict=True)
        if any(less) or any(less_ends):
            words, ends = words + less, ends + less_ends
        letters, stops = np.frombuffer(b"".join(words), np.uint8), np.cumsum([len(word) for word in words])
        word, label, run, by_label = _run_lengths(letters, stops, n_labels, len(readings))
        self._runs = word, label, run, np.array(ends, np.float32)
        self._shared = np.vstack([by_label.sum(axis=0), by_label, covariates], dtype=np.float32)

    @staticmethod
    def of(readings: Sequence[Reading], scores: Floats, n_labels: int, covariates: Floats | None = None) -> "Sample":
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
    def unpooled(readings: Sequence[Reading], scores: Floats, n_labels: int, covariates: Floats) -> "Sample":
        return Sample(readings, n_labels, np.ones(len(scores)), scores, np.zeros(len(scores)), covariates)

    def take(self, chosen: Ints) -> "Sample":
        columns = self.weight[chosen], self.mean[chosen], self.scatter[chosen], self.covariates[:, chosen]
        return Sample([self.readings[i] for i in chosen], self.n_labels, *columns)

    def rescored(self, weight: Floats, mean: Floats, scatter: Floats) -> "Sample":
        other = copy.copy(self)
        other.weight, other.mean, other.scatter = weight, mean, scatter
        return other

    def __len__(self) -> int:
        return len(self.readings)

    def features(self, factors: Factors) -> Counts:
        """For each reading [d, N]. Of each factor: the uses of each edge, the state reached, the steps from each
        state and the moves that each label makes. Then its length, the count of each label, and the covariates."""
        features, at = np.zeros((n_features(factors) + len(self.covariates), len(self)), np.float32), 0
        for table in factors:
            at += _count(table, *self._runs, features[at:])
        features[at:] = self._shared
        return features

    def check_room_for(self, n_states: int) -> None:
        size = n_states * (self.n_labels + 2) + self.n_labels + len(self._shared)
        checks.fits_in_memory("the edge counts of every word", size, len(self), itemsize=4)


@kernel
def _run_lengths(
    letters: NDArray[np.uint8], stops: Ints, L: int, N: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.uint32], Counts]:
    """Runs of one label as (word, label, length). Word i belongs to reading i % N, negatively from i = N on.

    The first runs of a block of words come before their second
    runs, and so on: neighbours then do not wait for each other, and the block's counts stay in cache."""
    BLOCK, counts, at, size = 256, np.zeros((L, N), np.float32), np.zeros(len(stops), np.int64), 0
    for i in range(1, len(stops)):
        at[i] = stops[i - 1]
    word, label = np.empty(len(letters), np.uint32), np.empty(len(letters), np.uint8)
    run = np.empty(len(letters), np.uint32)
    for first in range(0, len(stops), BLOCK):
        before = -1
        while size > before:
            before = size
            for i in range(first, min(first + BLOCK, len(stops))):
                start = at[i]
                while at[i] < stops[i] and letters[at[i]] == letters[start]:
                    at[i] += 1
                if at[i] > start:
                    word[size], label[size], run[size] = i, letters[start], at[i] - start
                    counts[letters[start], i % N] += at[i] - start if i < N else start - at[i]
                    size += 1
    return word[:size].copy(), label[:size].copy(), run[:size].copy(), counts


@kernel
def _count(
    next_state: Ints,
    word: NDArray[np.uint32],
    label: NDArray[np.uint8],
    run: NDArray[np.uint32],
    ends: Counts,
    features: Counts,
) -> int:
    """Fills the first rows of `features`, and returns how many."""
    (U, L), N = next_state.shape, np.uint32(features.shape[1])
    leads_to, row = (next_state.ravel() * L).astype(np.uint32), np.zeros(len(ends), np.uint32)  # a state * L
    for r in range(len(word)):
        i, left = word[r], np.int64(run[r])
        here, n, sign = row[i], i if i < N else np.uint32(i - N), np.float32(1 if i < N else -1)
        edge = np.uint32(here + label[r])
        while (left > 1) & (leads_to[edge] != here):  # the rest of a run on a loop is counted at once
            features[edge, n] += sign
            here, left = leads_to[edge], left - 1
            edge = np.uint32(here + label[r])
        features[edge, n] += sign * np.float32(left)
        row[i] = leads_to[edge]
    for k in range(len(ends)):
        features[U * L + row[k] // np.uint32(L), k if k < N else k - N] += ends[k] if k < N else -ends[k]
    for u in range(U):
        steps = features[U * L + U + u]
        for x in range(L):
            uses, moving = features[u * L + x], features[U * (L + 2) + x]
            for k in range(len(steps)):
                steps[k] += uses[k]
            if next_state[u, x] != u:
                for k in range(len(steps)):
                    moving[k] += uses[k]
    return int(U * (L + 2) + L)

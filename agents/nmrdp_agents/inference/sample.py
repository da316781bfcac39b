"""Scored words, laid out so that a candidate machine reads them all in one fast pass."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints, kernel

MAX_LABELS = 256  # a word is held as bytes

Counts = NDArray[np.float32]  # whole numbers, at half the memory traffic


class Sample:
    """N distinct words, each with how often it was seen and the mean and scatter of its scores.

    `covariates` [C, N] are further numbers about each word that may explain its score.
    """

    def __init__(
        self, words: Sequence[bytes], n_labels: int, weight: Floats, mean: Floats, scatter: Floats, covariates: Floats
    ) -> None:
        self.words, self.n_labels = words, n_labels
        self.weight, self.mean, self.scatter, self.covariates = weight, mean, scatter, covariates
        letters, lengths = np.frombuffer(b"".join(words), np.uint8), np.array([len(word) for word in words])
        word, label, run, by_label = _run_lengths(letters, lengths, n_labels)
        self._runs = word, label, run
        self._shared = np.vstack([lengths, by_label, covariates], dtype=np.float32)

    @staticmethod
    def of(words: Sequence[bytes], scores: Floats, n_labels: int, covariates: Floats | None = None) -> "Sample":
        """Pools the words that agree, covariates included."""
        covariates = np.zeros((0, len(words))) if covariates is None else covariates
        keys = zip(words, map(bytes, covariates.T), strict=True) if len(covariates) else words
        numbers: dict[object, int] = {}
        group = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        first, weight = np.unique(group, return_index=True)[1], np.bincount(group).astype(float)
        mean = np.bincount(group, scores) / weight
        scatter = np.bincount(group, (scores - mean[group]) ** 2).astype(float)
        return Sample([words[i] for i in first], n_labels, weight, mean, scatter, covariates[:, first])

    def take(self, chosen: Ints) -> "Sample":
        columns = self.weight[chosen], self.mean[chosen], self.scatter[chosen], self.covariates[:, chosen]
        return Sample([self.words[i] for i in chosen], self.n_labels, *columns)

    def __len__(self) -> int:
        return len(self.words)

    def features(self, next_state: Ints) -> Counts:
        """For each word [d, N]: the uses of each edge, the state reached, the steps from each state, its length,
        the count of each label, and the covariates. `rewards` turns their weights into a machine's."""
        return _features(next_state, *self._runs, self._shared)

    def check_room_for(self, n_states: int) -> None:
        size = n_states * (self.n_labels + 2) + len(self._shared)
        checks.fits_in_memory("the edge counts of every word", size, len(self), itemsize=4)


def rewards(weights: Floats, n_states: int, n_labels: int) -> tuple[Floats, Floats, Floats]:
    """The edge rewards [U, L] and `final` [U] that weights on `Sample.features` stand for, and those left over."""
    U, L = n_states, n_labels
    final, state, step, label, end = U * L, U * L + U, U * L + 2 * U, U * L + 2 * U + 1, U * L + 2 * U + 1 + L
    edges = weights[:final].reshape(U, L) + weights[state:step, None] + weights[step] + weights[label:end]
    return edges, weights[final:state], weights[end:]


@kernel
def _run_lengths(
    letters: NDArray[np.uint8], lengths: Ints, L: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.uint32], Counts]:
    """Runs of one label as (word, label, length). The first runs of a block of words come before their second
    runs, and so on: neighbours then do not wait for each other, and the block's counts stay in cache."""
    N, BLOCK = len(lengths), 256
    ends, counts = np.cumsum(lengths), np.zeros((L, N), np.float32)
    at, size = ends - lengths, 0
    word, label = np.empty(len(letters), np.uint32), np.empty(len(letters), np.uint8)
    run = np.empty(len(letters), np.uint32)
    for first in range(0, N, BLOCK):
        before = -1
        while size > before:
            before = size
            for i in range(first, min(first + BLOCK, N)):
                start = at[i]
                while at[i] < ends[i] and letters[at[i]] == letters[start]:
                    at[i] += 1
                if at[i] > start:
                    word[size], label[size], run[size] = i, letters[start], at[i] - start
                    counts[letters[start], i] += at[i] - start
                    size += 1
    return word[:size].copy(), label[:size].copy(), run[:size].copy(), counts


@kernel
def _features(
    next_state: Ints, word: NDArray[np.uint32], label: NDArray[np.uint8], run: NDArray[np.uint32], shared: Counts
) -> Counts:
    (U, L), N = next_state.shape, shared.shape[1]
    features = np.zeros((U * (L + 2) + len(shared), N), np.float32)
    leads_to, row = (next_state.ravel() * L).astype(np.uint32), np.zeros(N, np.uint32)  # a row is its state * L
    for r in range(len(word)):
        i, left = word[r], np.int64(run[r])
        here = row[i]
        edge = np.uint32(here + label[r])
        while (left > 1) & (leads_to[edge] != here):  # the rest of a run on a loop is counted at once
            features[edge, i] += 1
            here, left = leads_to[edge], left - 1
            edge = np.uint32(here + label[r])
        features[edge, i] += np.float32(left)
        row[i] = leads_to[edge]
    for u in range(U):
        reached, steps = features[U * L + u], features[U * L + U + u]
        for n in range(N):
            reached[n] = row[n] == u * L
        for uses in features[u * L : (u + 1) * L]:
            for n in range(N):
                steps[n] += uses[n]
    for j in range(len(shared)):
        source, copy = shared[j], features[U * (L + 2) + j]
        for n in range(N):
            copy[n] = source[n]
    return features

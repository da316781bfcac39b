"""Rewards that the labels do not show: costs of actions, of states and of their pairs, learned from totals."""

import numpy as np
import scipy.sparse

from gym_nmrdp.arrays import Floats, Ints
from nmrdp_agents.protocol import Episode, Setting

NEW_TERMS = 6  # offered to each search, beside those already in use
PROMISING_DEVIATIONS = 3.5


class BaseTerms:
    """A term counts an episode's uses of one action, state or pair. There are too many to offer them all to the
    machine search, so only those that correlate with its errors are."""

    def __init__(self, setting: Setting) -> None:
        S, A = setting.n_states, setting.n_actions
        self._n_actions, self._n_terms = A, A + S + S * A
        pairs = np.arange(S * A)
        self._terms_of_pair = np.column_stack([pairs % A, A + pairs // A, A + S + pairs])
        self._episodes: list[Ints] = []
        self._chosen = np.zeros(0, dtype=np.int64)

    def record(self, episode: Episode) -> Floats:
        """Returns the episode's counts [C, 1] of the chosen terms."""
        self._episodes.append(episode.pairs(self._n_actions))
        terms = self._terms_of_pair[self._episodes[-1]].ravel()
        return np.asarray((self._chosen[:, None] == terms).sum(axis=1, keepdims=True), dtype=float)

    def covariates(self) -> Floats:
        """Every episode's counts [C, N] of the chosen terms."""
        return np.asarray(self._counts()[self._chosen].toarray())

    def choose(self, weights: Floats, errors: Floats) -> Floats:
        """Keep the terms whose `weights` [C] are not zero, add promising ones, and return `covariates`."""
        counts, N = self._counts(), len(errors)
        spread = np.sqrt(np.maximum(counts.power(2).sum(axis=1) - counts.sum(axis=1) ** 2 / N, 1.0))
        promise = np.abs(counts @ (errors - errors.mean())) / spread / max(errors.std(), 1e-6)
        promise[self._chosen[weights != 0]] = 0
        best = np.argsort(-promise, kind="stable")[:NEW_TERMS]
        self._chosen = np.union1d(self._chosen[weights != 0], best[promise[best] > PROMISING_DEVIATIONS])
        return self.covariates()

    def by_pair(self, weights: Floats) -> Floats:
        """The reward [S * A] that `weights` [C] give each pair, or [1] if they are all zero."""
        if not weights.any():
            return np.zeros(1)
        return np.asarray(np.bincount(self._chosen, weights, self._n_terms)[self._terms_of_pair].sum(axis=1))

    def _counts(self) -> "scipy.sparse.csr_array[np.float64]":
        terms = self._terms_of_pair[np.array(self._episodes)].reshape(len(self._episodes), -1)
        episodes = np.repeat(np.arange(len(terms)), terms.shape[1])
        return scipy.sparse.csr_array((np.ones(terms.size), (terms.ravel(), episodes)), (self._n_terms, len(terms)))

"""Rewards that the labels do not show: costs of actions, of states and of their pairs, learned from totals."""

import numpy as np
import scipy.sparse

from gym_nmrdp.arrays import Floats
from nmrdp_agents.hidden.observations import SURPRISE_DEVIATIONS, Observation
from nmrdp_agents.protocol import Setting

NEW_TERMS = 6  # offered to each search, beside those already in use


class BaseTerms:
    """A term counts an observation's uses of one action, state or pair. There are too many to offer them all to the
    machine search, so only those that correlate with its errors are."""

    def __init__(self, setting: Setting) -> None:
        S, A = setting.n_states, setting.n_actions
        self._n_terms = A + S + S * A
        pairs = np.arange(S * A)
        self._terms_of_pair = np.column_stack([pairs % A, A + pairs // A, A + S + pairs])
        members = self._terms_of_pair.ravel(), pairs.repeat(3)
        self._terms_by_pair = scipy.sparse.csr_array((np.ones(3 * S * A), members), (self._n_terms, S * A))
        self._seen: list[Observation] = []
        self._chosen = np.zeros(0, dtype=np.int64)

    def record(self, seen: Observation) -> Floats:
        """Returns its counts [C, 1] of the chosen terms."""
        self._seen.append(seen)
        uses = (self._chosen[:, None, None] == self._terms_of_pair[seen.pairs]).any(axis=2)
        return np.asarray(uses @ seen.signs[:, None])

    def covariates(self) -> Floats:
        """Every observation's counts [C, N] of the chosen terms."""
        return np.asarray(self._counts()[self._chosen].toarray())

    def choose(self, weights: Floats, errors: Floats) -> Floats:
        """Keep the terms whose `weights` [C] are not zero, add promising ones, and return `covariates`."""
        counts, N = self._counts(), len(errors)
        spread = np.sqrt(np.maximum(counts.power(2).sum(axis=1) - counts.sum(axis=1) ** 2 / N, 1.0))
        promise = np.abs(counts @ (errors - errors.mean())) / spread / max(errors.std(), 1e-6)
        promise[self._chosen[weights != 0]] = 0
        best = np.argsort(-promise, kind="stable")[:NEW_TERMS]
        self._chosen = np.union1d(self._chosen[weights != 0], best[promise[best] > SURPRISE_DEVIATIONS])
        return self.covariates()

    def by_pair(self, weights: Floats) -> Floats:
        """The reward [S * A] that `weights` [C] give each pair, or [1] if they are all zero."""
        if not weights.any():
            return np.zeros(1)
        return np.asarray(np.bincount(self._chosen, weights, self._n_terms)[self._terms_of_pair].sum(axis=1))

    def _counts(self) -> scipy.sparse.csr_array[np.float64]:
        _, _, pairs, signs = zip(*self._seen, strict=True)
        rows = np.repeat(np.arange(len(pairs)), list(map(len, pairs)))
        shape = len(self._terms_of_pair), len(pairs)
        by_pair = scipy.sparse.csr_array((np.concatenate(signs), (np.concatenate(pairs), rows)), shape)
        return scipy.sparse.csr_array(self._terms_by_pair @ by_pair)

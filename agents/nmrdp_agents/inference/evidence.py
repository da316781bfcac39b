"""How well a machine's transitions explain the scores.

Given the transitions, a score is linear in its word's features. Most edges of a real machine pay nothing, so the
regression is sparse: stepwise least squares keeps the features that are worth their description length. The
evidence is the log likelihood less those lengths, in nats: a Laplace approximation for the best set of features.
"""

import math
from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Floats, Ints, kernel, vector_kernel
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.inference.factors import Factors, n_features, product, rewards
from nmrdp_agents.inference.sample import Counts, Sample

NOISE_FLOOR = 1e-3  # scores come in units of about their spread, and errors this small count as none
MAX_TERMS = 256
ERROR_NATS, FEW_SCORES = 20.0, 200


class Fit(NamedTuple):
    """A score is `intercept` + `weights` . features[`terms`], with errors whose root mean square is `error`."""

    factors: Factors
    evidence: float
    error: float
    terms: Ints
    weights: Floats
    intercept: float

    def predict(self, sample: Sample) -> Floats:
        return np.asarray(self.intercept + self.weights @ sample.features(self.factors)[self.terms])

    def by_factor(self, n_covariates: int = 0) -> tuple[list[Floats], Floats]:
        """As `factors.rewards` gives them."""
        weights = np.bincount(self.terms, self.weights, n_features(self.factors) + n_covariates)
        return rewards(weights.astype(float), self.factors)

    def machine(self) -> MachineTables:
        """The product of the factors, without the intercept and the covariates."""
        table, states = product(self.factors)
        paid = np.sum([own[state] for own, state in zip(self.by_factor()[0], states, strict=True)], axis=0)
        return MachineTables(table, paid[None, :, :-1].copy(), paid[:, -1].copy())


def grain_of(scores: Floats) -> float:
    """A density overrates an exact fit to scores with few values, and would pay for states that memorise each wrong
    one. This variance caps the price of an error of one level. A small sample cannot show which scores are wrong."""
    gaps = np.diff(np.unique(scores))
    return float(gaps.min() ** 2 / (2 * ERROR_NATS) * max(1 - FEW_SCORES / len(scores), 0)) if len(gaps) else 0.0


class Regression:
    """The noise is estimated, and taken to be at least `noise`. The evidence adds `grain` to its variance."""

    def __init__(self, sample: Sample, noise: float, grain: float = 0.0) -> None:
        self.grain = grain
        self.sample, self.noise, self.count = sample, noise, float(sample.weight.sum())
        self._mean = float(sample.weight @ sample.mean) / self.count
        centred = sample.mean - self._mean
        self._data = sample.weight, sample.weight * centred, self.count
        self._squares = float(sample.weight @ centred**2 + sample.scatter.sum()) + grain * self.count
        self._least_variance = noise**2 + NOISE_FLOOR**2

    def fit(self, factors: Factors, features: Counts | None = None) -> Fit:
        features = self.sample.features(factors) if features is None else features
        evidence, squares, terms, weights, offset = _select(features, *self._data, self._squares, self._least_variance)
        error = math.sqrt(max(squares / self.count - self.grain, 0.0))
        return Fit(factors, evidence, error, terms, weights, self._mean - offset)

    def near(self, fit: Fit) -> "Regression":
        """A least-squares problem that stands in for this one around `fit`."""
        return self

    def explains(self, fit: Fit) -> bool:
        """Whether its errors are no larger than the noise could make them."""
        return fit.error <= self.noise * (1 + 1.5 / math.sqrt(self.count)) + NOISE_FLOOR


@vector_kernel
def _sums(features: Counts, weight: Floats, weighted_scores: Floats) -> Floats:
    sums = np.empty((3, len(features)))
    for j in range(len(features)):
        row, total, square, cross = features[j], 0.0, 0.0, 0.0
        for n in range(len(row)):
            x = np.float64(row[n])
            total += weight[n] * x
            square += weight[n] * x * x
            cross += weighted_scores[n] * x
        sums[0, j], sums[1, j], sums[2, j] = total, square, cross
    return sums


@vector_kernel
def _covariances(features: Counts, weight: Floats, sums: Floats, count: float, term: int, out: Floats) -> None:
    weighted = weight * (features[term] - sums[0, term] / count)
    for j in range(len(features)):
        row, total = features[j], 0.0
        if sums[1, j] != 0:
            for n in range(len(row)):
                total += weighted[n] * row[n]
        out[j] = total


@kernel
def _evidence(squares: float, terms: int, count: float, offered: int, least_variance: float) -> float:
    free = max(count - terms - 1, 0.5)
    variance = max(squares / free, least_variance)
    return -0.5 * (free * math.log(variance) + squares / variance) - terms * term_nats(offered, count)


@kernel
def term_nats(offered: int, count: float) -> float:
    """The description length of one term: which feature it is, and its weight."""
    return math.log(offered * math.sqrt(count) / 2)


@kernel
def _eliminate(k: int, term: int, covariances: Floats, factor: Floats, variance: Floats, cross: Floats) -> float:
    """Add row k of the Cholesky factor, and take the term out of the others. Returns its whitened weight."""
    root, row = math.sqrt(variance[term]), factor[k]
    explained = cross[term] / root
    for j in range(len(row)):
        row[j] = covariances[j]
    for i in range(k):
        share = factor[i, term]
        for j in range(len(row)):
            row[j] -= share * factor[i, j]
    for j in range(len(row)):
        row[j] /= root
        variance[j] -= row[j] * row[j]
        cross[j] -= row[j] * explained
    return float(explained)


@kernel
def _weights(factor: Floats, terms: Ints, explained: Floats) -> tuple[Floats, Floats]:
    """The least-squares weights, and how much the squared error would rise without each."""
    k = len(terms)
    weights, rise, row = np.zeros(k), np.empty(k), np.empty(k)
    for i in range(k):
        spread = 0.0
        for j in range(i, k):  # row i of the factor's inverse
            rest = 1.0 if j == i else 0.0
            for m in range(i, j):
                rest -= row[m] * factor[m, terms[j]]
            row[j] = rest / factor[j, terms[j]]
            weights[i] += row[j] * explained[j]
            spread += row[j] ** 2
        rise[i] = weights[i] ** 2 / spread
    return weights, rise


@kernel
def _select(
    features: Counts, weight: Floats, weighted_scores: Floats, count: float, all_squares: float, least: float
) -> tuple[float, float, Ints, Floats, float]:
    d, most = len(features), min(MAX_TERMS, len(features), int(count) - 1)
    sums = _sums(features, weight, weighted_scores)
    covariances, factor = np.empty((most, d)), np.empty((most, d))
    terms, explained = np.empty(most, np.int64), np.empty(most)
    variance, cross, squares = sums[1] - sums[0] ** 2 / count, sums[2].copy(), all_squares
    k, kept, kept_squares, best = 0, 0, squares, _evidence(squares, 0, count, d, least)
    while k < most and k - kept <= 1 and squares > 1e-3 * NOISE_FLOOR**2:
        term, gain = -1, 0.0
        for j in range(d):  # of equals the first wins, so an edge is preferred to anything else
            if variance[j] > 1e-9 * sums[1, j] and cross[j] ** 2 > (1 + 1e-9) * gain * variance[j]:
                term, gain = j, cross[j] ** 2 / variance[j]
        squares = max(squares - gain, 0.0)
        evidence = _evidence(squares, k + 1, count, d, least)
        if term < 0 or (evidence <= best and k > kept):  # one feature is tried past the best set: some help in pairs
            break
        _covariances(features, weight, sums, count, term, covariances[k])
        terms[k], explained[k] = term, _eliminate(k, term, covariances[k], factor, variance, cross)
        k += 1
        if evidence > best:
            kept, kept_squares, best = k, squares, evidence

    weights, rise = _weights(factor, terms[:kept], explained)
    while kept > 1 and _evidence(kept_squares + rise.min(), kept - 1, count, d, least) > best:
        kept, kept_squares = kept - 1, kept_squares + rise.min()
        best = _evidence(kept_squares, kept, count, d, least)
        for i in range(rise.argmin(), kept):
            terms[i] = terms[i + 1]
            for j in range(d):
                covariances[i, j] = covariances[i + 1, j]
        variance, cross = sums[1] - sums[0] ** 2 / count, sums[2].copy()
        for i in range(kept):
            explained[i] = _eliminate(i, terms[i], covariances[i], factor, variance, cross)
        weights, rise = _weights(factor, terms[:kept], explained)
    offset = 0.0
    for i in range(kept):
        offset += weights[i] * sums[0, terms[i]] / count
    return best, kept_squares, terms[:kept].copy(), weights, offset

"""How well a machine's transitions explain the scores.

Given the transitions, a score is linear in its word's features. Most edges of a real machine pay nothing, so the
regression is sparse: stepwise least squares keeps the features that are worth their description length. The
evidence is the log likelihood less those lengths, in nats: a Laplace approximation for the best set of features.
"""

import math
from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.inference.factors import Factors, n_features, product, rewards
from nmrdp_agents.inference.sample import Counts, Sample
from nmrdp_agents.inference.stepwise import NOISE_FLOOR, select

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
        return np.asarray(self.intercept + sample.features(self.factors)[:, self.terms] @ self.weights)

    def by_factor(self, n_covariates: int = 0) -> tuple[list[Floats], Floats, Floats]:
        """As `factors.rewards` gives them."""
        weights = np.bincount(self.terms, self.weights, n_features(self.factors) + n_covariates)
        return rewards(weights.astype(float), self.factors)

    def machine(self) -> MachineTables:
        """The product of the factors, without the intercept and the covariates."""
        (table, states), (by_factor, stateless, _) = product(self.factors), self.by_factor()
        paid = np.sum([own[state] for own, state in zip(by_factor, states.T, strict=True)], axis=0)
        return MachineTables(table, (paid[:, :-1] + stateless)[None], paid[:, -1].copy())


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
        evidence, squares, terms, weights, offset = select(features, *self._data, self._squares, self._least_variance)
        error = math.sqrt(max(squares / self.count - self.grain, 0.0))
        return Fit(factors, evidence, error, terms, weights, self._mean - offset)

    def near(self, fit: Fit) -> Regression:
        """A least-squares problem that stands in for this one around `fit`."""
        return self

    def explains(self, fit: Fit) -> bool:
        """Whether its errors are no larger than the noise could make them, on the whole and one by one."""
        if fit.error > self.noise * (1 + 1.5 / math.sqrt(self.count)) + NOISE_FLOOR:
            return False
        errors = np.abs(self.sample.mean - fit.predict(self.sample)) * np.sqrt(self.sample.weight)
        most = math.sqrt(2 * math.log(len(errors))) + 1  # the largest of so many normal draws is seldom above this
        return bool(errors.max() <= most * (self.noise + NOISE_FLOOR))

"""The evidence for a machine when scores are 0 or 1, and its total is their log odds."""

import math

import numpy as np
import scipy.special

from gym_nmrdp.arrays import Floats
from nmrdp_agents.inference.evidence import Fit, Regression
from nmrdp_agents.inference.factors import Factors
from nmrdp_agents.inference.sample import Sample
from nmrdp_agents.inference.stepwise import term_nats

PRIOR_LOGITS = 30.0  # a weight's deviation, which keeps it finite where the scores can be told apart without error
LEAST_CURVATURE = 0.02  # otherwise a confident mistake would look as if it could be mended for nothing
SELECTIONS, NEWTON_STEPS = 3, 50


class Logistic:
    """Chooses terms on the quadratic approximation, fits them by Newton's method, and does both again."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.count = sample, float(sample.weight.sum())

    def fit(self, factors: Factors) -> Fit:
        sample, features = self.sample, self.sample.features(factors)
        odds, fits = np.zeros(len(sample)), list[Fit]()
        for _ in range(SELECTIONS):
            terms = self._around(odds).fit(factors, features).terms
            if fits and set(terms) == set(fits[-1].terms):
                break
            design = np.column_stack([features[:, terms], np.ones(len(sample))])
            weights, nats = logistic_weights(design, sample.mean, sample.weight)
            odds, evidence = design @ weights, -nats - len(terms) * term_nats(features.shape[1], self.count)
            error = math.sqrt(sample.weight @ (sample.mean - scipy.special.expit(odds)) ** 2 / self.count)
            fits.append(Fit(factors, evidence, error, terms, weights[:-1], float(weights[-1])))
        return max(fits, key=lambda fit: fit.evidence)

    def near(self, fit: Fit) -> Regression:
        return self._around(fit.predict(self.sample))

    def explains(self, fit: Fit) -> bool:
        """Whether it is sure of every score, and right."""
        return fit.error**2 * self.count < 0.25

    def _around(self, odds: Floats) -> Regression:
        sample, chance = self.sample, scipy.special.expit(odds)
        curvature = np.maximum(chance * (1 - chance), LEAST_CURVATURE)
        variance = self.count / float(sample.weight @ curvature)  # scales the weights to add up to the count
        weight, aim = sample.weight * curvature * variance, odds + (sample.mean - chance) / curvature
        return Regression(sample.rescored(weight, aim, sample.scatter * variance / curvature), math.sqrt(variance))


def logistic_weights(design: Floats, shares: Floats, counts: Floats) -> tuple[Floats, float]:
    """The likeliest weights [d] if `counts` [N] trials of each row gave these `shares` of ones, and their loss."""

    def loss(weights: Floats) -> float:
        odds = design @ weights
        return float(counts @ (np.logaddexp(0, odds) - shares * odds) + weights @ weights / (2 * PRIOR_LOGITS**2))

    weights, prior = np.zeros(design.shape[1]), np.eye(design.shape[1]) / PRIOR_LOGITS**2
    least = loss(weights)
    for _ in range(NEWTON_STEPS):
        chance = scipy.special.expit(design @ weights)
        curvature = design.T @ (design * (counts * chance * (1 - chance))[:, None]) + prior
        step = np.linalg.solve(curvature, design.T @ (counts * (shares - chance)) - prior @ weights)
        while (lower := loss(weights + step)) > least:
            step /= 2
        weights, least, gain = weights + step, lower, least - lower
        if gain < 1e-3:
            break
    return weights, least

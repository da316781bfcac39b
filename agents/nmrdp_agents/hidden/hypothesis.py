"""The likeliest machine, kept up to date between searches."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats
from nmrdp_agents.inference.evidence import Fit, Regression
from nmrdp_agents.inference.sample import Sample
from nmrdp_agents.inference.stepwise import NOISE_FLOOR
from nmrdp_agents.models.ridge import PROBIT_SPREAD, Ridge


class Hypothesis:
    """A Bayesian regression on the terms of `fit`.

    It works in the units of the scores, one of which is `unit` spans. A weight's prior deviation is one span.
    """

    def __init__(self, fit: Fit, data: Regression, unit: float, verdicts: bool) -> None:
        self.fit, self._verdicts = fit, verdicts
        self.deviation = max(math.hypot(data.noise, NOISE_FLOOR), 0.0 if verdicts else fit.error)
        self._ridge, root = Ridge(len(fit.terms) + 1, (self.deviation * unit) ** 2), np.sqrt(data.sample.weight)
        self._ridge.add_all(self._inputs(data.sample) * root[:, None], (data.sample.mean - fit.intercept) * root)

    def learn(self, one: Sample) -> float:
        """Returns by how many deviations the score beat the prediction. A verdict gives a miss about as unlikely."""
        inputs, score = self._inputs(one)[0], float(one.mean[0])
        if self._verdicts:
            verdict, offset = 2 * score - 1, self.fit.intercept
            log_chance = self._ridge.add_verdict(inputs, verdict, self.deviation, PROBIT_SPREAD, offset)
            return verdict * math.sqrt(max(-2 * log_chance, 0))
        error = score - self.fit.intercept - inputs @ self._ridge.estimate()
        self._ridge.add(inputs, score - self.fit.intercept)
        return float(error / self.deviation)

    def draw(self, rng: np.random.Generator) -> Fit:
        weights = self._ridge.estimate() + self.deviation * self._ridge.colour(rng.standard_normal(self._ridge.size))
        return self.fit._replace(weights=weights[:-1])

    def _inputs(self, sample: Sample) -> Floats:
        inputs = np.ones((len(sample), self._ridge.size))
        inputs[:, :-1] = sample.features(self.fit.factors)[:, self.fit.terms]
        return inputs

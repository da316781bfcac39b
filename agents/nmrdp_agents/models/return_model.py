"""Rewards learned from totals: a ridge regression of the return on an episode's features."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats
from nmrdp_agents.models.features import Features
from nmrdp_agents.models.ridge import Ridge
from nmrdp_agents.protocol import Episode, Setting, Structure, uses_theory

# Tuned: the assumed spread of a return about its linear model, in spans, beyond the stated noise.
EXACT_SPREAD, INEXACT_SPREAD = 1e-3, 0.3


def assumed_deviation(setting: Setting, features: Features) -> float:
    return math.hypot(EXACT_SPREAD if features.exact else INEXACT_SPREAD, setting.total_noise)


class ReturnModel:
    """Works in spans from the centre (see `Setting`), where every true weight lies in [-1, 1].

    Theory: the penalty is H, and the variance of a return is at most H / 4 plus that of the noise.
    Tuned: `deviation`^2 Lambda^-1 is the posterior covariance under a standard normal prior.
    With `growth`, `ridge` is brought up to date only when det Lambda has grown by a factor 1 + growth.
    """

    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        features: str,
        constants: str,
        delta: float,
        growth: float | None = None,
    ) -> None:
        self.theory, self.delta = uses_theory(constants, delta), delta
        self._setting = setting
        self.features = Features(setting, structure, features)
        if self.theory:
            self.features.require_exact()
            variance, penalty = setting.horizon / 4 + setting.total_noise**2, float(setting.horizon)
        else:
            variance = penalty = assumed_deviation(setting, self.features) ** 2
        self.deviation = math.sqrt(variance)
        self.ridge = Ridge(self.features.size, penalty)
        self._latest, self._growth = self.ridge if growth is None else self.ridge.copy(), growth
        self.episodes = self.switches = 0

    def record(self, episode: Episode) -> None:
        self._latest.add(self.features.of_episode(episode), self._setting.scaled_total(episode.total))
        self.episodes += 1
        if self._growth is None:
            self.switches += 1
        elif self._latest.information() > self.ridge.information() + math.log1p(self._growth):
            self.ridge, self.switches = self._latest.copy(), self.switches + 1

    def sample(self, rng: np.random.Generator) -> Floats:
        """Perturbed weights. In theory mode they overrate any given policy with chance 0.158, while covered."""
        scale = self.proven_radius(self.delta / 2) if self.theory else self.deviation
        return self.ridge.estimate() + scale * self.ridge.colour(rng.standard_normal(self.ridge.size))

    def proven_radius(self, delta: float) -> float:
        """The true weights stay within this Lambda distance of the estimate for ever, with chance 1 - delta."""
        noise = self.deviation * math.sqrt(max(self.ridge.information(), 0.0) + 2 * math.log(1 / delta))
        return noise + math.sqrt(self.ridge.penalty * self.ridge.size)

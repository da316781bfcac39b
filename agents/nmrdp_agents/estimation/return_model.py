"""Rewards learned from totals: a ridge regression of the return on an episode's features."""

import math

from nmrdp_agents.estimation.features import Features
from nmrdp_agents.estimation.ridge import Ridge
from nmrdp_agents.protocol import Episode, Setting, Structure, uses_theory

# Tuned: the assumed spread of a return about its linear model, in spans, beyond the stated noise.
EXACT_SPREAD, INEXACT_SPREAD = 1e-3, 0.3


class ReturnModel:
    """Works in spans from the centre (see `Setting`), where every true weight lies in [-1, 1].

    Theory: the penalty is H, and the variance of a return is at most H / 4 plus that of the noise.
    Tuned: `deviation`^2 Lambda^-1 is the posterior covariance under a standard normal prior.
    """

    def __init__(self, setting: Setting, structure: Structure, features: str, constants: str, delta: float) -> None:
        self.theory, self.delta = uses_theory(constants, delta), delta
        self._setting = setting
        self.features = Features(setting, structure, features)
        if self.theory:
            self.features.require_exact()
            variance, penalty = setting.horizon / 4 + setting.total_noise**2, float(setting.horizon)
        else:
            spread = EXACT_SPREAD if self.features.exact else INEXACT_SPREAD
            variance = penalty = spread**2 + setting.total_noise**2
        self.deviation = math.sqrt(variance)
        self.ridge = Ridge(self.features.size, penalty)
        self.episodes = 0

    def record(self, episode: Episode) -> None:
        self.ridge.add(self.features.of_episode(episode), self._setting.scaled_total(episode.total))
        self.episodes += 1

    def proven_radius(self, delta: float) -> float:
        """The true weights stay within this Lambda distance of the estimate for ever, with chance 1 - delta."""
        noise = self.deviation * math.sqrt(max(self.ridge.information(), 0.0) + 2 * math.log(1 / delta))
        return noise + math.sqrt(self.ridge.penalty * self.ridge.size)

"""Rewards learned from totals: a ridge regression of the return on an episode's features."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats
from nmrdp_agents.models.features import Features
from nmrdp_agents.models.ridge import PROBIT_SPREAD, Ridge
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting, Structure, uses_theory

# Tuned: the assumed spread of a return about its linear model, in spans, beyond the stated noise.
EXACT_SPREAD, INEXACT_SPREAD = 1e-3, 0.3
LONGEST_DRAW = 3.0  # beyond sqrt(d); a standard normal vector is longer with chance below 0.012


def assumed_deviation(setting: Setting, features: Features) -> float:
    return math.hypot(EXACT_SPREAD if features.exact else INEXACT_SPREAD, setting.total_noise)


class ReturnModel:
    """Works in spans from the centre (see `Setting`), where every true weight lies in [-1, 1].

    Theory: the features are those that happened, so the only noise is the stated one. The penalty is its variance.
    Tuned: `deviation`^2 Lambda^-1 is the posterior covariance under a standard normal prior.
    A preference is evidence about the difference between the features of an episode and of the one before.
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
        self._previous = np.zeros(self.features.size)
        if self.theory:
            if setting.feedback == "preference":
                raise DoesNotFit("theory constants have no proof under preference feedback: use the tuned ones")
            self.features.require_exact()
            penalty = max(setting.total_noise**2, 1 / (self.features.size * setting.episodes))
        else:
            penalty = assumed_deviation(setting, self.features) ** 2
        self.deviation = math.sqrt(penalty)
        self.ridge = Ridge(self.features.size, penalty)
        self._latest, self._growth = self.ridge if growth is None else self.ridge.copy(), growth
        self.episodes = self.switches = 0

    def record(self, episode: Episode) -> None:
        setting, features = self._setting, self.features.of_episode(episode)
        if setting.feedback != "preference":
            self._latest.add(features, setting.scaled_total(episode.total))
        elif self.episodes:
            spread = PROBIT_SPREAD * max(setting.logit, self.deviation)
            self._latest.add_verdict(features - self._previous, episode.total, self.deviation, spread)
        self._previous = features
        self.episodes += 1
        if self._growth is None:
            self.switches += 1
        elif self._latest.information() > self.ridge.information() + math.log1p(self._growth):
            self.ridge, self.switches = self._latest.copy(), self.switches + 1

    def sample(self, rng: np.random.Generator) -> Floats:
        """Perturbed weights. In theory mode they overrate any given policy with chance 1/7 or more, while covered."""
        draw = rng.standard_normal(self.ridge.size)
        while self.theory and np.linalg.norm(draw) > math.sqrt(len(draw)) + LONGEST_DRAW:
            draw = rng.standard_normal(self.ridge.size)
        scale = self.proven_radius(self.delta / 2) if self.theory else self.deviation
        return self.ridge.estimate() + scale * self.ridge.colour(draw)

    def proven_radius(self, delta: float) -> float:
        """The true weights stay within this Lambda distance of the estimate for ever, with chance 1 - delta."""
        return self.ridge.proven_radius(self._setting.total_noise, delta)

"""Thompson sampling for trajectory feedback (Efroni, Merlis and Mannor 2021).

Knows: the machine's transitions and the dynamics. Needs only totals, or preferences.
It plays the optimal policy for the weights estimate + N(0, v^2 Lambda^-1). Nothing is clipped.
Guarantee, with theory constants (Theorem H in docs/guarantees.md): with chance 1 - delta the ellipsoid always holds
the true rewards, each episode is then optimistic with chance at least 1/7, and the regret grows as sqrt(K) at most.
Departures: v is the ellipsoid's own radius, which that argument needs and no more. Edge features are the default.
"""

import numpy as np

from gym_nmrdp.policy import Policy
from gym_nmrdp.world import World
from nmrdp_agents.models.return_model import ReturnModel
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import Episode, Setting, Structure


class ThompsonSampling:
    reads, takes_preferences = "totals", True

    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        dynamics: World,
        rng: np.random.Generator,
        *,
        features: str = "edges",
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        self.model = ReturnModel(setting, structure, features, constants, delta)
        self._setting, self._dynamics, self._rng = setting, dynamics, rng

    def plan(self) -> Policy:
        self.weights = self.model.sample(self._rng)
        return greedy_policy(self._setting, self._dynamics.outcomes, self.model.features.machine(self.weights))

    def update(self, episode: Episode) -> None:
        self.model.record(episode)

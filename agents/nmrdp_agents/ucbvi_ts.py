"""UCBVI-TS for trajectory feedback and unknown dynamics (Efroni, Merlis and Mannor 2021).

Knows: the machine's transitions. Needs only totals.
It perturbs the rewards as `ts` does, and plans on the empirical dynamics with a bonus for them.
With `rare_switching=C` it refreshes the regression only when det Lambda has grown by a factor 1 + C.
Guarantee, with theory constants: with chance 1 - delta the ellipsoid always holds the true rewards and the
bonus always covers the error in the dynamics; each episode is then optimistic with chance at least 0.158.
Departures: those of `ts`, and counts are shared by machine states. Tuned constants use `ucbvi`'s tuned bonus.
"""

import math

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.policy import Policy
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.models.return_model import ReturnModel
from nmrdp_agents.planners.optimism import TUNED_BERNSTEIN, Bonus, OptimisticPlanner
from nmrdp_agents.protocol import Episode, Setting, Structure


class ThompsonUCBVI:
    reads = "totals"

    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        rng: np.random.Generator,
        *,
        features: str = "edges",
        rare_switching: float | None = None,
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        growth = None if rare_switching is None else checks.number("rare_switching", rare_switching, 0, strict=True)
        self.model = ReturnModel(setting, structure, features, constants, delta, growth)
        H, S, U, A = setting.horizon, setting.n_states, len(structure.next_state), setting.n_actions
        self._n_actions, self._rng = A, rng
        self._counts, self.planner = Counts(S * A), OptimisticPlanner(setting, structure.next_state)
        self._bonus = TUNED_BERNSTEIN
        if self.model.theory:  # Hoeffding for each step, triple and count; at least H, which covers untried actions
            log = math.log(H * S * U * A * setting.episodes * H / (delta / 2))
            self._bonus = Bonus(root=H * math.sqrt(max(log / 2, 1)), capped=False)

    def plan(self) -> Policy:
        return self.plan_for(self.model.sample(self._rng))

    def plan_for(self, weights: Floats) -> Policy:
        next_state, reward, final = self.model.features.machine(weights)
        return self.planner.plan(self._counts, reward, reward + final[next_state], self._bonus)

    def update(self, episode: Episode) -> None:
        self._counts.record(episode.pairs(self._n_actions), episode.states[1:], episode.labels)
        self.model.record(episode)

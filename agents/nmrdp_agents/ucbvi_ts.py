"""UCBVI-TS for trajectory feedback and unknown dynamics (Efroni, Merlis and Mannor 2021).

Knows: the machine's transitions. Needs only totals, or preferences.
It perturbs the rewards as `ts` does, and plans on the empirical dynamics with a bonus for them.
With `rare_switching=C` it refreshes the regression only when det Lambda has grown by a factor 1 + C.
Guarantee, with theory constants: that of `kl-ts` (Theorem I in docs/guarantees.md), whose KL balls then replace
the bonus.
Departures: those of `ts`, and counts are shared by machine states. Tuned constants use `ucbvi`'s tuned bonus,
and draw untried actions anew on each step (see `trials`).
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.policy import Policy
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.models.kl_radii import optimism_radii
from nmrdp_agents.models.return_model import ReturnModel
from nmrdp_agents.planners.kl_balls import KLPlanner
from nmrdp_agents.planners.optimism import TUNED_BERNSTEIN, OptimisticPlanner
from nmrdp_agents.planners.trials import with_trials
from nmrdp_agents.protocol import Episode, Setting, Structure


class ThompsonUCBVI:
    reads, takes_preferences = "totals", True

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
        self._n_actions, self._rng = setting.n_actions, rng
        self._counts = Counts(setting.n_states * setting.n_actions)
        self.planner = (KLPlanner if self.model.theory else OptimisticPlanner)(setting, structure.next_state)

    def plan(self) -> Policy:
        plan = self.plan_for(self.model.sample(self._rng))
        return plan if self.model.theory else with_trials(plan, self._counts.visits, self._rng)

    def plan_for(self, weights: Floats) -> Policy:
        next_state, reward, final = self.model.features.machine(weights)
        last = reward + final[next_state]
        if isinstance(self.planner, OptimisticPlanner):
            return self.planner.plan(self._counts, reward, last, TUNED_BERNSTEIN)
        radii = optimism_radii(self._counts.visits, self.planner.values[1:].size, self.model.delta / 2)
        return self.planner.plan(self._counts, reward, last, radii)

    def update(self, episode: Episode) -> None:
        self._counts.record(episode.pairs(self._n_actions), episode.states[1:], episode.labels)
        self.model.record(episode)

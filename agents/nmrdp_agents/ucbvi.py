"""UCBVI on the product of world and machine (Azar, Osband and Munos 2017).

Knows: the machine's transitions. Needs per-step rewards.
Guarantee, with theory constants (the paper's bonuses): its values are at least V* in every episode, with chance
1 - delta. They are far too wide to learn with: `kl-ucbvi` has a guarantee and learns.
Departures: it learns the rewards, which the paper takes as known; Q is capped by the best conceivable
outcome, which is tighter than H; ties go to the action tried least. With tuned constants it plans again only
once the counts have grown.
"""

import math

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.policy import Policy
from nmrdp_agents.models.step_rewards import TUNED_REWARD_DEVIATIONS
from nmrdp_agents.models.steps import StepModel
from nmrdp_agents.planners.optimism import TUNED_BERNSTEIN, TUNED_HOEFFDING, Bonus, OptimisticPlanner
from nmrdp_agents.protocol import Episode, Setting, Structure, uses_theory

REPLAN_GROWTH = 0.1  # of `Counts.growth`, for each step of the horizon


class CountingUCBVI:
    reads = "steps"

    def __init__(
        self, setting: Setting, structure: Structure, shared: bool, bonus: str, constants: str, delta: float
    ) -> None:
        self._theory, self._delta = uses_theory(constants, delta), delta
        self._bernstein = checks.choice("bonus", bonus, ("bernstein", "hoeffding")) == "bernstein"
        self._setting, self._model = setting, StepModel(setting, structure, shared)
        H, S, U, A = setting.horizon, setting.n_states, len(structure.next_state), setting.n_actions
        self._planner = OptimisticPlanner(setting, structure.next_state, monotone=self._theory)
        self._replan_above, self._patience = -1.0, REPLAN_GROWTH * H

        self._bonus = TUNED_BERNSTEIN if self._bernstein else TUNED_HOEFFDING
        if self._theory:
            log = math.log(5 * S * U * A * setting.episodes * H / (delta / 2))  # the rewards take the other half
            bernstein = Bonus(deviation=math.sqrt(8 * log), linear=14 * H * log / 3)
            self._bonus = bernstein if self._bernstein else Bonus(root=7 * H * log)
            self._slack_scale = 100.0**2 * H**3 * (S * U) ** 2 * A * log**2
            self._arrivals = np.zeros((H + 1, S, U))

    def plan(self) -> Policy:
        growth = self._model.counts.growth + self._model.rewards.growth
        if self._theory or growth > self._replan_above:
            self._policy, self._replan_above = self._replan(), growth + self._patience
        return self._policy

    def _replan(self) -> Policy:
        counts, rewards = self._model.counts, self._model.rewards
        if not self._theory:
            return self._planner.plan(counts, *rewards.credible_bounds(TUNED_REWARD_DEVIATIONS), self._bonus)
        reward, last = rewards.proven_bounds(self._delta / 2)[1]
        if not self._bernstein:
            return self._planner.plan(counts, reward, last, self._bonus)
        slack = 8 * np.minimum(self._slack_scale / np.maximum(self._arrivals, 1), self._setting.horizon**2)
        return self._planner.plan(counts, reward, last, self._bonus, slack)

    def update(self, episode: Episode) -> None:
        machine_states = self._model.record(episode)
        if self._theory:
            self._arrivals[np.arange(len(machine_states)), episode.states, machine_states] += 1

    @property
    def values(self) -> Floats:
        """The optimistic values [H + 1, S, U] behind the latest plan, in the task's own units."""
        return self._setting.unscaled_values(self._planner.values)


class UCBVI(CountingUCBVI):
    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        *,
        bonus: str = "bernstein",
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        super().__init__(setting, structure, shared=False, bonus=bonus, constants=constants, delta=delta)

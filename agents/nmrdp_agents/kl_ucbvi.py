"""Optimism with one KL ball a backup, and a certificate for each episode.

Knows: the machine's transitions. Needs per-step rewards. Nothing in it is tuned.
Guarantee (docs/guarantees.md): with chance 1 - delta, in every episode, its values are at least V* (Theorem F) and
`certificate` is at least the episode's regret. Theorem G bounds its expected regret.
Half of delta goes to optimism, a quarter to the rewards and a quarter to the certificate.
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.policy import Policy
from nmrdp_agents.models.kl_radii import law_radii, optimism_radii
from nmrdp_agents.models.steps import StepModel
from nmrdp_agents.planners.kl_balls import KLPlanner, upper_mean
from nmrdp_agents.protocol import Episode, Setting, Structure

REPLAN_GROWTH = 3 / 2  # it plans again once some count has grown by more than this factor, as Theorem G allows
ROUNDING = 1e-9


class KLUCBVI:
    """If `shared`, all machine states share the counts of each (s, a). Otherwise it learns the plain product MDP."""

    reads = "steps"

    def __init__(self, setting: Setting, structure: Structure, *, shared: bool = True, delta: float = 0.05) -> None:
        self._setting, self._delta = setting, checks.number("delta", delta, 0, 1, strict=True)
        self._model = StepModel(setting, structure, checks.flag("shared", shared))
        self._planner = KLPlanner(setting, structure.next_state)
        self._starts = np.zeros((1, setting.n_states))
        self._replan()

    def plan(self) -> Policy:
        return self._policy

    def update(self, episode: Episode) -> None:
        self._model.record(episode)
        self._starts[0, episode.states[0]] += 1
        if (self._evidence() > self._replan_above).any():
            self._replan()

    @property
    def values(self) -> Floats:
        """The optimistic values [H + 1, S, U] behind the latest plan, in the task's own units."""
        return self._setting.unscaled_values(self._planner.values)

    def _evidence(self) -> Floats:
        return np.concatenate([self._model.counts.visits, self._model.rewards.evidence, self._starts[0]])

    def _replan(self) -> None:
        counts, planner, delta, S = self._model.counts, self._planner, self._delta, self._setting.n_states
        low, high = self._model.rewards.proven_bounds(delta / 4)
        radii = optimism_radii(counts.visits, planner.values[1:].size, delta / 2)
        self._policy = planner.plan(counts, high[0], high[1], radii)
        self._replan_above = REPLAN_GROWTH * self._evidence()

        lower = planner.lower_values(self._policy, counts, low[0], low[1], law_radii(counts.tally, S, delta / 8))
        gaps, starts = planner.values[0, :, 0] - lower[0, :, 0], self._starts[0]
        seen, radius = starts > 0, law_radii(self._starts, S, delta / 8)[0]  # the start's law is learned too
        gap = upper_mean(starts[seen] / max(starts.sum(), 1), gaps[seen], gaps.max(), radius)
        self.certificate = (max(gap, 0.0) + ROUNDING) * self._setting.span

"""Posterior sampling with a reward machine that is learned along the way.

Knows: nothing of the machine or the dynamics. Needs only totals or preferences, and uses per-step rewards if shown.
Each episode draws Dirichlet dynamics and rewards for the likeliest machine, and plays the optimum of that draw. A
posterior that has seen no reward believes in none, so the draw also pays for a probe (see `conjectures` and
`replays`). And it has edges that no episode has yet ruled out (see `shortcuts` and `detours`).
Actions that were never tried are drawn anew on each step (see `trials`).
Guarantee: none. docs/results.md says what is observed.
"""

import numpy as np

from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.hidden.background import heeded_labels
from nmrdp_agents.hidden.conjectures import Conjectures
from nmrdp_agents.hidden.detours import with_detour
from nmrdp_agents.hidden.machine_posterior import MachinePosterior
from nmrdp_agents.hidden.probes import with_probe
from nmrdp_agents.hidden.replays import Replays
from nmrdp_agents.hidden.shortcuts import with_shortcuts
from nmrdp_agents.inference.fit import readable_machine
from nmrdp_agents.inference.sample import MAX_LABELS
from nmrdp_agents.models.dirichlet import DirichletDynamics
from nmrdp_agents.planners.trials import with_trials
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting


class MachinePSRL:
    takes_preferences = True

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        setting.refuse_discount("machine-psrl")
        if setting.n_labels > MAX_LABELS:
            raise DoesNotFit(f"this task has {setting.n_labels:,} labels, and machine-psrl's limit is {MAX_LABELS}")
        self._setting, self._rng = setting, rng
        self.posterior, self._dynamics = MachinePosterior(setting, rng), DirichletDynamics(setting)
        self._conjectures, self._heeded = Conjectures(setting, rng), heeded_labels(setting)
        self._replays = Replays(setting.episodes, self._heeded, rng)

    @property
    def learned_machine(self) -> RewardMachine | None:
        """The likeliest machine, in the task's units. Totals do not say on which step a reward is paid, so it may
        pay at other times than the true one. Preferences do not fix a shift of all totals, nor with no noise their
        scale. Rewards that depend on more than the labels are left out."""
        likeliest, setting = self.posterior.likeliest, self._setting
        if likeliest is None:
            return None
        table, edges, final = readable_machine(likeliest.fit, self.posterior.data)
        unit = self.posterior.unit * setting.span
        return RewardMachine(table, edges[0] * unit + setting.centre, final * unit)

    def plan(self) -> Policy:
        draw, past, deviation = self.posterior.sample(), self.posterior.past, self.posterior.deviation
        probe = self._replays.probe(past) or self._conjectures.probe(draw, past)
        draw = with_shortcuts(draw, past.spelled, deviation, self._rng)
        # The detour comes last, or shortcuts would spread its hope to other edges.
        draw = with_detour(draw, past.spelled, deviation, self._setting, self._heeded, self._rng)
        paid = with_probe(probe, draw, ~self._heeded)
        plan = greedy_policy(self._setting, self._dynamics.sample(self._rng), paid)
        return with_trials(plan, self._dynamics.counts.visits, self._rng)

    def update(self, episode: Episode) -> None:
        self._dynamics.record(episode)
        self.posterior.record(episode)

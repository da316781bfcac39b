"""Posterior sampling over hidden reward machines, from totals alone.

Knows: nothing of the machine or the dynamics. Needs only totals.
Most episodes draw a machine, its rewards and Dirichlet dynamics, and play the optimum of that draw. A posterior
that has seen no reward believes in none, so the other episodes are probes (see `probes`): they act out words not
yet seen, or replay episodes that scored more than the best machine explains.
Guarantee: none. docs/theory.md says what is observed.
"""

import math
from collections import Counter

import numpy as np

from gym_nmrdp.machine import MachineTables, RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.hidden.machine_posterior import MachinePosterior
from nmrdp_agents.hidden.probes import Probe, Prober, then_exploit
from nmrdp_agents.inference.evidence import NOISE_FLOOR
from nmrdp_agents.inference.fit import readable_rewards
from nmrdp_agents.inference.sample import MAX_LABELS
from nmrdp_agents.models.dirichlet import DirichletDynamics
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting, no_memory

# By episode k, probes may have cost BUDGET * sqrt(k) spans. While the rewards found fill less than RANGE_FOUND of
# the range that the agent was told, there is more to find, and the budget is the larger one.
BUDGET, BUDGET_IF_MORE_TO_FIND, RANGE_FOUND = 0.5, 6.0, 0.75
MOST_PROBES, THINNING_EPISODES = 0.5, 200  # the chance of a probe is at most the first, and at most the second / k
REPLAY_DEVIATIONS, REPLAYS = 2.5, 4
RECENT = 0.1  # the weight of the latest episode in the running return


class MachinePSRL:
    reads = "totals"

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        setting.refuse_discount("machine-psrl")
        if setting.n_labels > MAX_LABELS:
            raise DoesNotFit(f"this task has {setting.n_labels:,} labels, and machine-psrl's limit is {MAX_LABELS}")
        self._setting, self._rng = setting, rng
        self.posterior, self._dynamics = MachinePosterior(setting, rng), DirichletDynamics(setting)
        self._prober, self._replays = Prober(setting, rng), Counter[int]()
        self.probing, self._spent = True, 0.0
        self._usual_return: float | None = None

    @property
    def learned_machine(self) -> RewardMachine | None:
        """The likeliest machine, in the task's units. Totals do not say on which step a reward is paid, so it may
        pay at other times than the true one. Rewards that depend on more than the labels are left out."""
        likeliest, setting = self.posterior.likeliest, self._setting
        if likeliest is None:
            return None
        edges, final = readable_rewards(likeliest.fit, self.posterior.searched)
        return RewardMachine(likeliest.fit.next_state, edges * setting.span + setting.centre, final * setting.span)

    def plan(self) -> Policy:
        L, H = self._setting.n_labels, self._setting.horizon
        likeliest = self.posterior.likeliest
        blank = likeliest is None or not len(likeliest.fit.terms)
        draw = (
            MachineTables(no_memory(L), np.zeros((1, 1, L)), np.zeros(1))
            if likeliest is None
            else self.posterior.sample()
        )
        self.probing = blank or self._can_afford_a_probe()
        if self.probing:
            draw = then_exploit(self._replay() or self._prober.novel(draw.next_state, long=blank), draw, H)
        return greedy_policy(self._setting, self._dynamics.sample(self._rng), draw)

    def update(self, episode: Episode) -> None:
        self._dynamics.record(episode)
        self._prober.record(episode.labels.tolist())
        self.posterior.record(episode)
        score = self.posterior.scores[-1]
        if self._usual_return is None:
            self._usual_return = score if not self.probing else None
        elif self.probing:
            self._spent += self._usual_return - score
        else:
            self._usual_return += RECENT * (score - self._usual_return)

    def _can_afford_a_probe(self) -> bool:
        k, likeliest = len(self.posterior.scores), self.posterior.likeliest
        assert likeliest is not None
        if self._rng.random() > min(MOST_PROBES, THINNING_EPISODES / k):
            return False
        next_state, reward, final = self.posterior.draw(likeliest, None)
        found = np.ptp([reward, reward + final[next_state] - np.median(final)])
        return self._spent < (BUDGET if found >= RANGE_FOUND else BUDGET_IF_MORE_TO_FIND) * math.sqrt(k)

    def _replay(self) -> Probe | None:
        errors = self.posterior.errors
        excess = errors - REPLAY_DEVIATIONS * math.hypot(self._setting.total_noise, NOISE_FLOOR)
        for episode, times in self._replays.items():
            excess[episode] *= times < REPLAYS
        if not len(errors) or excess.max() <= 0 or self._rng.random() < 0.5:
            return None
        self._replays[chosen := int(excess.argmax())] += 1
        return self._prober.replay(self.posterior.words[chosen])

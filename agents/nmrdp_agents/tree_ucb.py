"""Upper confidence bounds on whole words: the agent of Theorem 2 in docs/theory.md.

Knows: the dynamics, and nothing of the machine. Needs only totals.
It keeps a count and a mean for each of the W = L^H label words, and plays the policy whose word has the highest
expected upper bound. That policy remembers the whole prefix.
Guarantee, with theory constants and a return that depends on the word alone: with chance 1 - delta no upper bound
is ever below its word's return, and the regret is of order sqrt(W K) up to logarithms.
Tuned constants put log(K / n) in the bonus. With no logarithm, one unlucky score could bury the best word for ever.
"""

import math

import numpy as np

from gym_nmrdp.arrays import Floats
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import World
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting, uses_theory

MAX_BACKUPS = 2**24  # in one episode's plan


class TreeUCB:
    reads = "totals"

    def __init__(self, setting: Setting, dynamics: World, *, constants: str = "tuned", delta: float = 0.05) -> None:
        setting.refuse_discount("tree-ucb")
        theory, L, H = uses_theory(constants, delta), setting.n_labels, setting.horizon
        W = L ** min(H, 64)
        if W * H * len(dynamics.outcomes.label) > MAX_BACKUPS:
            raise DoesNotFit(
                f"tree-ucb plans over all {L}^{H} label words, which is past its limit of {MAX_BACKUPS:,} backups "
                "an episode: use machine-psrl"
            )
        self._setting, self._dynamics = setting, dynamics
        self._prefixes = np.arange(W * L).reshape(W, L) % W  # a prefix is a number in base L
        self._unpaid = np.zeros((1, W, L))
        self._proven_log = math.log(2 * W * setting.episodes / delta) if theory else None
        self._counts, self._sums = np.zeros(W), np.zeros(W)
        self.upper: Floats = np.full(W, H * setting.scaled_reward(setting.reward_range[1]))  # in spans

    def plan(self) -> Policy:
        return greedy_policy(
            self._setting, self._dynamics.outcomes, MachineTables(self._prefixes, self._unpaid, self.upper)
        )

    def update(self, episode: Episode) -> None:
        word = episode.memory_states(self._prefixes)[-1]
        self._counts[word] += 1
        self._sums[word] += self._setting.scaled_total(episode.total)
        n = self._counts[word]
        log = self._proven_log or math.log(max(self._setting.episodes / n, 1))
        self.upper[word] = self._sums[word] / n + half_width(self._setting.total_noise, log, n)


def half_width(noise: float, log: float, n: float) -> float:
    return noise * math.sqrt(2 * log / n)

"""R-max and Q-learning on a machine learned by EDSM or L* (after Gaon and Brafman 2020).

Knows: nothing of the machine or the dynamics. Needs exact per-step rewards that depend on the labels alone.
EDSM refits when an episode contradicts the hypothesis. L*'s membership queries are acted out in real episodes, and
its counterexamples come from experience.
Guarantee: none on regret.
Departures: one Mealy machine stands for all rewards. Episode k is uniformly random with chance 1 / sqrt(k), or 1 / 2
until a reward is found, so that a wrong hypothesis keeps being tested. Queries are planned on learned dynamics, under
Q-learning too, and take at most half the episodes. A word that eight episodes fail to act out pays what its last
label most often pays.
"""

import math
from collections import deque

import numpy as np

from gym_nmrdp.machine import MachineTables, RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.hidden.background import heeded_labels
from nmrdp_agents.hidden.machine_learners import EDSMLearner, LStarLearner, MachineLearner
from nmrdp_agents.hidden.probes import Probe, with_probe
from nmrdp_agents.models.dirichlet import DirichletDynamics
from nmrdp_agents.planners.controllers import Controller, QLearning, RMax
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import Episode, Setting

REPLAYED_EPISODES = 2000
KNOWN_AFTER, EPSILON = 20, 0.1

STRAY_COST = 0.6  # of a letter's pay


class AutomatonAgent:
    reads = "steps"

    def __init__(
        self, setting: Setting, rng: np.random.Generator, learner: MachineLearner, controller: Controller
    ) -> None:
        self._setting, self._rng, self._learner, self._controller = setting, rng, learner, controller
        self._uniform = Policy.uniform(setting.horizon, setting.n_states, setting.n_actions, setting.n_labels)
        self._dynamics, self._past = DirichletDynamics(setting), deque[Episode](maxlen=REPLAYED_EPISODES)
        self._letters = heeded_labels(setting)
        self.episodes = self.query_episodes = 0
        controller.adopt(learner.machine.next_state, ())

    @property
    def learned_machine(self) -> RewardMachine:
        return self._learner.machine

    @property
    def policy(self) -> Policy:
        return getattr(self._controller, "policy", None) or self._controller.plan()

    def plan(self) -> Policy:
        setting, machine = self._setting, self._learner.machine
        nothing_found = np.ptp(machine.reward) == np.ptp(machine.final) == 0
        if self._rng.random() < max(1 / math.sqrt(self.episodes + 1), nothing_found / 2):
            return self._uniform
        word = self._learner.question() if 2 * self.query_episodes < self.episodes else None
        if word is None:
            return self._controller.plan()
        self.query_episodes += 1
        believed = MachineTables(
            machine.next_state, setting.scaled_reward(machine.reward)[None], machine.final / setting.span
        )
        # A letter of the query is worth more than the whole episode.
        pay = 2 * (setting.horizon * np.abs(believed.reward).max() + np.abs(believed.final).max()) or 1.0
        stray = np.where(self._letters, STRAY_COST * pay, 0.0)
        probe = Probe(-1, np.array(word, dtype=np.int64), np.full(len(word), pay), stray)
        acted = with_probe(probe, believed, np.ones(setting.n_labels, dtype=bool))
        return greedy_policy(setting, self._dynamics.sample(self._rng), acted)

    def update(self, episode: Episode) -> None:
        before = self._learner.machine.next_state
        self._dynamics.record(episode)
        self._controller.update(episode)
        self._learner.record(episode)
        self._past.append(episode)
        self.episodes += 1
        if not np.array_equal(before, self._learner.machine.next_state):
            self._controller.adopt(self._learner.machine.next_state, self._past)


class RMaxEDSM(AutomatonAgent):
    def __init__(self, setting: Setting, rng: np.random.Generator, *, known_after: int = KNOWN_AFTER) -> None:
        super().__init__(setting, rng, EDSMLearner(setting), RMax(setting, known_after))


class RMaxLStar(AutomatonAgent):
    def __init__(self, setting: Setting, rng: np.random.Generator, *, known_after: int = KNOWN_AFTER) -> None:
        super().__init__(setting, rng, LStarLearner(setting), RMax(setting, known_after))


class QLearningEDSM(AutomatonAgent):
    def __init__(self, setting: Setting, rng: np.random.Generator, *, epsilon: float = EPSILON) -> None:
        super().__init__(setting, rng, EDSMLearner(setting), QLearning(setting, epsilon))


class QLearningLStar(AutomatonAgent):
    def __init__(self, setting: Setting, rng: np.random.Generator, *, epsilon: float = EPSILON) -> None:
        super().__init__(setting, rng, LStarLearner(setting), QLearning(setting, epsilon))

"""Learners of a policy for a given memory automaton, which can be handed another one at any time."""

from collections.abc import Iterable
from typing import Protocol

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.policy import Policy
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.models.step_rewards import TUNED_REWARD_DEVIATIONS, StepRewards
from nmrdp_agents.planners.optimism import Bonus, OptimisticPlanner
from nmrdp_agents.planners.q_table import QTable, checked_epsilon
from nmrdp_agents.protocol import Agent, Episode, Setting, Structure


class Controller(Agent, Protocol):
    def adopt(self, memory: Ints, past: Iterable[Episode]) -> None:
        """Start again with the automaton `memory` [M, L], and learn from `past` what depends on it."""


class RMax:
    """An action tried fewer than `known_after` times in a state, or an edge never taken, is as good as can be."""

    def __init__(self, setting: Setting, known_after: int) -> None:
        self._setting, self._known_after = setting, checks.integer("known_after", known_after, 1)
        self._counts = Counts(setting.n_states * setting.n_actions)  # these outlive every automaton

    def adopt(self, memory: Ints, past: Iterable[Episode]) -> None:
        self._memory, self._planner = memory, OptimisticPlanner(self._setting, memory)
        self._rewards = StepRewards(self._setting, Structure(memory, "nothing"))
        for episode in past:
            self._record_rewards(episode)

    def plan(self) -> Policy:
        return self._planner.plan(
            self._counts, *self._rewards.credible_bounds(TUNED_REWARD_DEVIATIONS), Bonus(known_after=self._known_after)
        )

    def update(self, episode: Episode) -> None:
        self._counts.record(episode.pairs(self._setting.n_actions), episode.states[1:], episode.labels)
        self._record_rewards(episode)

    def _record_rewards(self, episode: Episode) -> None:
        self._rewards.record(episode, episode.pairs(self._setting.n_actions), episode.memory_states(self._memory))


class QLearning:
    def __init__(self, setting: Setting, epsilon: float) -> None:
        self._setting, self._epsilon, self._episodes = setting, checked_epsilon(epsilon), 0

    def adopt(self, memory: Ints, past: Iterable[Episode]) -> None:
        self._table = QTable(self._setting, memory, self._epsilon)
        for episode in past:
            self._table.learn_as_played(episode)

    def plan(self) -> Policy:
        return self._table.policy(self._episodes)

    @property
    def policy(self) -> Policy:
        return self._table.policy()

    def update(self, episode: Episode) -> None:
        self._table.learn_as_played(episode)
        self._episodes += 1

"""Posterior sampling (Osband, Russo and Van Roy 2013), with dynamics shared by all machine states.

Knows: the machine's transitions. Needs per-step rewards.
Each episode it draws Dirichlet dynamics and Gaussian edge rewards, and plays the optimum of that draw.
Guarantee: none for a fixed task. Theory constants draw from the exact posterior, so the paper's bound on the
regret averaged over the prior applies.
Departures: tuned constants use a lighter prior and a sparse draw (see `DirichletDynamics`).
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy
from nmrdp_agents.models.dirichlet import DirichletDynamics
from nmrdp_agents.models.step_rewards import StepRewards
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import CONSTANTS, Episode, Setting, Structure


class PSRL:
    reads = "steps"

    def __init__(
        self, setting: Setting, structure: Structure, rng: np.random.Generator, *, constants: str = "tuned"
    ) -> None:
        self._setting, self._next_state, self._rng = setting, structure.next_state, rng
        self._dynamics = DirichletDynamics(setting, exact=checks.choice("constants", constants, CONSTANTS) == "theory")
        self._rewards = StepRewards(setting, structure)

    def plan(self) -> Policy:
        dynamics = self._dynamics.sample(self._rng)
        drawn = MachineTables(self._next_state, *self._rewards.sample(self._rng))
        return greedy_policy(self._setting, dynamics, drawn)

    def update(self, episode: Episode) -> None:
        self._dynamics.record(episode)
        self._rewards.record(episode, episode.pairs(self._setting.n_actions), episode.memory_states(self._next_state))

"""Q-learning for reward machines (Toro Icarte et al. 2018), with optional shaping (Camacho et al. 2017).

Knows: the whole machine, rewards included. Needs per-step rewards, for any base reward.
Each step is replayed from every machine state.
Guarantee: none on regret.
Departures: Q depends on the steps left and is not discounted (see `QTable`), and epsilon decays.
With `shaping`, each step also pays the change in a potential of the machine's state, and the horizon takes the
last potential back, so every return moves by the same constant.
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.planners.q_table import QTable
from nmrdp_agents.protocol import Episode, Setting

SHAPING_DISCOUNT, SHAPING_SWEEPS = 0.9, 200


class QRM:
    reads = "steps"

    def __init__(
        self, setting: Setting, machine: RewardMachine, *, shaping: bool = False, epsilon: float = 0.1
    ) -> None:
        self._setting, self._machine, self._episodes = setting, machine, 0
        potential = machine_potential(machine) if checks.flag("shaping", shaping) else np.zeros(machine.n_states)
        self.shaped = RewardMachine(
            machine.next_state,
            machine.reward + potential[machine.next_state] - potential[:, None],
            machine.final - potential,
        )
        self._table = QTable(setting, machine.next_state, epsilon)
        self._table.final[:] = self.shaped.final / setting.span

    def plan(self) -> Policy:
        return self._table.policy(self._episodes)

    def update(self, episode: Episode) -> None:
        machine, states = self._machine, episode.memory_states(self._machine.next_state)
        base = episode.step_rewards() - machine.reward[states[:-1], episode.labels]
        base[-1] -= machine.final[states[-1]]
        rewards = base[:, None] + self.shaped.reward[:, episode.labels].T
        self._table.learn_everywhere(episode, self._setting.scaled_reward(rewards))
        self._episodes += 1


def machine_potential(machine: RewardMachine) -> Floats:
    """Each state's discounted value if any label could be chosen at will."""
    values = np.zeros(machine.n_states)
    paid = machine.reward + (1 - SHAPING_DISCOUNT) * machine.final[machine.next_state]
    for _ in range(SHAPING_SWEEPS):
        values = (paid + SHAPING_DISCOUNT * values[machine.next_state]).max(axis=1)
    return values

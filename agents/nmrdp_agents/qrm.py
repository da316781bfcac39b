"""Q-learning for reward machines (Toro Icarte et al. 2018), with optional shaping (Camacho et al. 2017).

Knows: the whole machine, rewards included. Needs per-step rewards, for any base reward.
Each step is replayed from every machine state.
Guarantee: none on regret.
Departures: it learns between episodes, Q depends on the steps left (see `QTable`), and epsilon decays. `crm` is the
paper's own form.
With `shaping`, each step also pays the change in a potential of the machine's state, and the horizon takes the
last potential back, so every return moves by the same constant.
"""

from gym_nmrdp import checks
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.planners.q_table import QTable
from nmrdp_agents.planners.value_iteration import USUAL_GAMMA, machine_values
from nmrdp_agents.protocol import Episode, Setting


class QRM:
    reads = "steps"

    def __init__(
        self, setting: Setting, machine: RewardMachine, *, shaping: bool = False, epsilon: float = 0.1
    ) -> None:
        self._setting, self._machine, self._episodes = setting, machine, 0
        potential = machine_values(machine, USUAL_GAMMA) * checks.flag("shaping", shaping)
        ahead = setting.discount * potential
        self.shaped = RewardMachine(
            machine.next_state,
            machine.reward + ahead[machine.next_state] - potential[:, None],
            machine.final - ahead,
        )
        self._table = QTable(setting, machine.next_state, epsilon)
        self._table.final[:] = self.shaped.final / setting.span

    def plan(self) -> Policy:
        return self._table.policy(self._episodes)

    @property
    def policy(self) -> Policy:
        return self._table.policy()

    def update(self, episode: Episode) -> None:
        machine, states = self._machine, episode.memory_states(self._machine.next_state)
        base = episode.step_rewards() - machine.reward[states[:-1], episode.labels]
        base[-1] -= machine.final[states[-1]]
        rewards = base[:, None] + self.shaped.reward[:, episode.labels].T
        self._table.learn_everywhere(episode, self._setting.scaled_reward(rewards))
        self._episodes += 1

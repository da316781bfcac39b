"""Plain value iteration, for a model that is taken to be true."""

import numpy as np

from gym_nmrdp.arrays import Floats
from gym_nmrdp.machine import MachineTables, RewardMachine
from gym_nmrdp.planning.backup import best_policy
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes
from nmrdp_agents.protocol import Setting

USUAL_GAMMA = 0.9  # in work on reward machines
SWEEPS = 200


def greedy_policy(setting: Setting, dynamics: Outcomes, machine: MachineTables) -> Policy:
    return best_policy(dynamics, setting.n_actions, machine, setting.horizon, setting.discount)[0]


def machine_values(machine: RewardMachine, gamma: float) -> Floats:
    """Each state's discounted value if any label could be chosen at will. `final` counts as a steady income."""
    values = np.zeros(machine.n_states)
    paid = machine.reward + (1 - gamma) * machine.final[machine.next_state]
    for _ in range(SWEEPS):
        values = (paid + gamma * values[machine.next_state]).max(axis=1)
    return values

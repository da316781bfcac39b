"""Plain value iteration, for a model that is taken to be true."""

from gym_nmrdp.machine import MachineTables
from gym_nmrdp.planning.backup import best_policy
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes
from nmrdp_agents.protocol import Setting


def greedy_policy(setting: Setting, dynamics: Outcomes, machine: MachineTables) -> Policy:
    return best_policy(dynamics, setting.n_actions, machine, setting.horizon)[0]

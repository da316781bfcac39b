"""Tasks whose reward depends on history, their exact values, and Gymnasium envs for them."""

import gymnasium

from gym_nmrdp.checks import InputError, TaskWarning
from gym_nmrdp.evaluation import evaluate
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.planning import Solution, solve
from gym_nmrdp.policy import Policy
from gym_nmrdp.task import NMRDP
from gym_nmrdp.tasks import TASKS, make_task

__all__ = [
    "NMRDP",
    "TASKS",
    "InputError",
    "Policy",
    "RewardMachine",
    "Solution",
    "TaskWarning",
    "evaluate",
    "make_task",
    "solve",
]

for _name in TASKS:
    gymnasium.register(_name, "gym_nmrdp.env:NMRDPEnv", kwargs={"task": _name})
gymnasium.register("NMRDP-Custom-v0", "gym_nmrdp.env:NMRDPEnv")

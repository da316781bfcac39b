"""Tasks whose reward depends on history, their exact values, and Gymnasium envs for them."""

import gymnasium

from gym_nmrdp.checks import InputError, TaskWarning
from gym_nmrdp.evaluation import evaluate
from gym_nmrdp.feedback import Feedback
from gym_nmrdp.formats.dot import to_dot
from gym_nmrdp.formats.log_file import read_log
from gym_nmrdp.formats.log_file.pairs import read_pairs
from gym_nmrdp.formats.ltlf import compile_ldlf, compile_ltlf
from gym_nmrdp.formats.machine_file import read_machine, write_machine
from gym_nmrdp.formats.task_file import load_task
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.planning import Solution, solve
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring import exact_regret
from gym_nmrdp.task import NMRDP
from gym_nmrdp.tasks import TASKS, make_task
from gym_nmrdp.vector import NMRDPVectorEnv

__all__ = [
    "NMRDP",
    "TASKS",
    "Feedback",
    "InputError",
    "NMRDPVectorEnv",
    "Policy",
    "RewardMachine",
    "Solution",
    "TaskWarning",
    "compile_ldlf",
    "compile_ltlf",
    "evaluate",
    "exact_regret",
    "load_task",
    "make_task",
    "read_log",
    "read_machine",
    "read_pairs",
    "solve",
    "to_dot",
    "write_machine",
]

for _name in TASKS:
    gymnasium.register(_name, "gym_nmrdp.env:NMRDPEnv", kwargs={"task": _name})
gymnasium.register("NMRDP-Custom-v0", "gym_nmrdp.env:NMRDPEnv")

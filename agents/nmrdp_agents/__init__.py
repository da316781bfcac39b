"""Tabular agents for history-dependent rewards. See `protocol` for what an agent is."""

from nmrdp_agents.automaton_learning import QLearningEDSM, QLearningLStar, RMaxEDSM, RMaxLStar
from nmrdp_agents.elimination import Elimination
from nmrdp_agents.inference.fit import fit_machine
from nmrdp_agents.kl_ts import KLThompson
from nmrdp_agents.kl_ucbvi import KLUCBVI
from nmrdp_agents.machine_psrl import MachinePSRL
from nmrdp_agents.oful import OFUL
from nmrdp_agents.probe_ts import ProbingThompson
from nmrdp_agents.protocol import Agent, Episode, Setting, Structure, Trainer
from nmrdp_agents.psrl import PSRL
from nmrdp_agents.qlearning_window import WindowQLearning
from nmrdp_agents.qrm import QRM
from nmrdp_agents.stepwise_q import CRM, HRM, ProductQLearning
from nmrdp_agents.tree_ucb import TreeUCB
from nmrdp_agents.ts import ThompsonSampling
from nmrdp_agents.ucbvi import UCBVI
from nmrdp_agents.ucbvi_markov import MarkovUCBVI
from nmrdp_agents.ucbvi_rm import SharedUCBVI
from nmrdp_agents.ucbvi_ts import ThompsonUCBVI
from nmrdp_agents.uniform import Uniform

__all__ = [
    "CRM",
    "HRM",
    "KLUCBVI",
    "OFUL",
    "PSRL",
    "QRM",
    "UCBVI",
    "Agent",
    "Elimination",
    "Episode",
    "KLThompson",
    "MachinePSRL",
    "MarkovUCBVI",
    "ProbingThompson",
    "ProductQLearning",
    "QLearningEDSM",
    "QLearningLStar",
    "RMaxEDSM",
    "RMaxLStar",
    "Setting",
    "SharedUCBVI",
    "Structure",
    "ThompsonSampling",
    "ThompsonUCBVI",
    "Trainer",
    "TreeUCB",
    "Uniform",
    "WindowQLearning",
    "fit_machine",
]

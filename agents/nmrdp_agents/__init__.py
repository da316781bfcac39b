"""Tabular agents for history-dependent rewards. See `protocol` for what an agent is."""

from nmrdp_agents.oful import OFUL
from nmrdp_agents.protocol import Agent, Episode, Setting, Structure
from nmrdp_agents.ucbvi import UCBVI
from nmrdp_agents.ucbvi_markov import MarkovUCBVI
from nmrdp_agents.uniform import Uniform

__all__ = ["OFUL", "UCBVI", "Agent", "Episode", "MarkovUCBVI", "Setting", "Structure", "Uniform"]

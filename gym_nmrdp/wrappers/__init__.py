"""Gymnasium wrappers: what an agent observes, and what is recorded about it."""

from gym_nmrdp.wrappers.attach import AttachMachine
from gym_nmrdp.wrappers.observations import ObserveLabels, ObserveTime, RevealAutomatonState
from gym_nmrdp.wrappers.record import RecordEpisodes
from gym_nmrdp.wrappers.regret import RecordRegret

__all__ = ["AttachMachine", "ObserveLabels", "ObserveTime", "RecordEpisodes", "RecordRegret", "RevealAutomatonState"]

"""Run any agent on any task, and measure its regret."""

from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.runner import run

__all__ = ["Result", "run"]

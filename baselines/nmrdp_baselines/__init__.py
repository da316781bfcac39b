"""Run any agent on any task, and measure its regret."""

# pandas and matplotlib are slow to import, and workers never need them.
lazy import pandas as pd

from gym_nmrdp.formats.files import PathLike
from nmrdp_baselines.experiment.recording import RecordRun
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.runner import run
from nmrdp_baselines.experiment.separation import separation
lazy from nmrdp_baselines.report.figures import plot_regret
lazy from nmrdp_baselines.report.frame import load as _load

__all__ = ["RecordRun", "Result", "load_results", "plot_regret", "run", "separation"]


def load_results(folder: PathLike) -> pd.DataFrame:
    """One row a stored run: the columns of summary.csv, and `result`, the `Result` with its per-episode regret."""
    return _load(folder, lambda result: {"result": result})

"""Run any agent on any task, and measure its regret."""

from typing import TYPE_CHECKING

from gym_nmrdp.formats.files import PathLike
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.runner import run
from nmrdp_baselines.experiment.separation import separation

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Result", "load_results", "run", "separation"]


def load_results(folder: PathLike) -> "pd.DataFrame":
    """One row a stored run: the columns of summary.csv, and `result`, the `Result` with its per-episode regret."""
    from nmrdp_baselines.report.frame import load  # pandas is slow to import, and workers never need it

    return load(folder, lambda result: {"result": result})

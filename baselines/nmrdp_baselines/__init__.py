"""Run any agent on any task, and measure its regret."""

from typing import TYPE_CHECKING, Any

from gym_nmrdp.formats.files import PathLike
from nmrdp_baselines.experiment.recording import RecordRun
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.runner import run
from nmrdp_baselines.experiment.separation import separation

if TYPE_CHECKING:
    import pandas as pd

    from nmrdp_baselines.report.figures import plot_regret

__all__ = ["RecordRun", "Result", "load_results", "plot_regret", "run", "separation"]


def load_results(folder: PathLike) -> "pd.DataFrame":
    """One row a stored run: the columns of summary.csv, and `result`, the `Result` with its per-episode regret."""
    from nmrdp_baselines.report.frame import load  # pandas is slow to import, and workers never need it

    return load(folder, lambda result: {"result": result})


def __getattr__(name: str) -> Any:
    if name != "plot_regret":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from nmrdp_baselines.report.figures import plot_regret  # as is matplotlib

    return plot_regret

"""Tables of results, and their forms on disk."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gym_nmrdp.files import replacing
from gym_nmrdp.formats.episode_log import to_cell
from nmrdp_baselines.report.statistics import interval


def figure(value: Any) -> str:
    """Three significant digits, or all the whole ones."""
    return "-" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def with_interval(estimate: Any, low: Any, high: Any) -> str:
    return figure(estimate) + ("" if np.isnan(low) else f" [{figure(low)}, {figure(high)}]")


def problem_title(task: str, feedback: str, noise: float, episodes: int) -> str:
    return f"{task}, {feedback} feedback, noise {noise:g}, {episodes:,} episodes"


def agent_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each agent on one problem, grouped by what it was told."""
    return pd.DataFrame(
        {
            "agent": agent,
            "told": own["told"].iloc[0],
            "constants": own["constants"].iloc[0] or "-",
            "estimator": own["estimator"].iloc[0],
            "seeds": len(own),
            "median regret": figure(own["regret"].median()),
            "mean [95%]": with_interval(*interval(own["regret"].to_numpy())),
            "final gap": figure(own["final_gap"].median()),
        }
        for agent, own in runs.groupby("agent", sort=False)
    )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as file:
        file.write(table.map(_as_text).to_csv(index=False, lineterminator="\n").encode())


def _as_text(cell: Any) -> Any:
    return to_cell(cell) if isinstance(cell, str) else cell

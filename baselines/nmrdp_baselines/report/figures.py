"""Regret curves."""

import itertools
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure, SubFigure

from gym_nmrdp.files import replacing
from gym_nmrdp.rendering.style import COLOURS
from nmrdp_baselines.report.frame import PROBLEM, checkpoints
from nmrdp_baselines.report.statistics import interval
from nmrdp_baselines.report.tables import problem_title

MARKERS = "osD^vPX*<>"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
GAP_BINS = 50
MAX_PROBLEMS = 24  # in one picture
PLAIN_TEXT: Any = {"text.parse_math": False, "font.size": 9}

Styles = dict[str, dict[str, Any]]


def styles(runs: pd.DataFrame) -> Styles:
    """Each agent has a colour and a marker. Agents that were told the same share a dash pattern."""
    agents = runs.drop_duplicates("agent").sort_values(["told", "agent"])
    dashes = dict(zip(agents["told"].unique(), itertools.cycle(DASHES)))
    return {
        agent: {"color": colour, "marker": marker, "linestyle": dashes[told]}
        for agent, told, colour, marker in zip(
            agents["agent"], agents["told"], itertools.cycle(COLOURS), itertools.cycle(MARKERS)
        )
    }


def write_overview(runs: pd.DataFrame, path: Path) -> None:
    """A row of plots for each problem."""
    problems = [own for _, own in runs.groupby(PROBLEM, sort=False)][:MAX_PROBLEMS]
    with matplotlib.rc_context(PLAIN_TEXT), replacing(path) as file:
        heights = [_height(own) for own in problems]
        figure = Figure(figsize=(10, sum(heights)), layout="constrained")
        rows: Any = figure.subfigures(len(problems), squeeze=False, height_ratios=heights)
        for row, own in zip(rows[:, 0], problems, strict=True):
            _draw_problem(row, own, styles(runs))
        figure.savefig(file, format="png", dpi=110)


def _height(runs: pd.DataFrame) -> float:
    return 3.7 + 0.1 * runs["agent"].nunique()


def _draw_problem(figure: Figure | SubFigure, runs: pd.DataFrame, style: Styles) -> None:
    total, each = figure.subplots(1, 2)
    ends = checkpoints(runs["episodes"].iloc[0])
    coarse = np.unique(np.linspace(0, len(ends) - 1, GAP_BINS).round().astype(int))
    widths = np.diff(ends[coarse], prepend=0)
    lines, names = [], []
    for number, (agent, own) in enumerate(runs.groupby("agent", sort=False)):
        curves, look = np.stack(own["curve"].tolist()), style[str(agent)]
        gaps = np.diff(curves[:, coarse], prepend=0) / widths
        for axes, x, samples in ((total, ends, curves), (each, ends[coarse] - (widths - 1) / 2, gaps)):
            mean, low, high = interval(samples)
            axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
            every = max(1, len(x) // 6)
            (line,) = axes.plot(x, mean, markevery=(number * 3 % every, every), markersize=4, lw=1.4, **look)
        first = own.iloc[0]
        notes = [
            f"told {first['told']}",
            first["constants"],
            "" if first["estimator"] == "exact" else "SAMPLED",
        ]
        lines.append(line)
        names.append(f"{agent} ({'; '.join(filter(None, notes))})")
    for axes, title in ((total, "cumulative regret"), (each, "regret per episode")):
        axes.set(xlabel="episode", ylabel=title, xlim=(0, ends[-1]))
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"{problem_title(*runs[PROBLEM].iloc[0])}\nmean across seeds, with 95% bootstrap bands")
    figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False, handlelength=4)

"""Regret curves, and the ranking. Colour is never the only cue."""

import itertools
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_nmrdp.rendering.pictures import save_figure
from gym_nmrdp.rendering.style import COLOURS
from nmrdp_baselines.report.frame import PROBLEM, STALE, checkpoints, problem_title
from nmrdp_baselines.report.statistics import interval

MARKERS = "osD^vPX"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
GAP_BINS, GAP_RANGE = 50, 1000  # gaps are on a log scale down to about the largest over GAP_RANGE
MAX_ROWS = 24  # in one picture
WIDTH, ROW_HEIGHT, LEGEND_CHARACTERS = 11.0, 3.1, 42
SETTINGS: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "pdf.fonttype": 42,
    "axes.titley": 1.0,  # measuring where titles and labels fit is slow
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Look(NamedTuple):
    row: int
    line: dict[str, Any]


def looks(runs: pd.DataFrame) -> dict[str, Look]:
    """Within a row, each agent has its own colour and marker. Agents that were told the same share a dash pattern.

    With more agents than colours, a row holds only agents that were told the same.
    """
    agents = runs.drop_duplicates("agent").sort_values(["told", "estimator", "agent"])
    dashes = dict(zip(agents["told"].unique(), itertools.cycle(DASHES)))
    groups = [agents] if len(agents) <= len(COLOURS) else [own for _, own in agents.groupby("told")]
    rows = [own.iloc[first : first + len(COLOURS)] for own in groups for first in range(0, len(own), len(COLOURS))]
    return {
        agent: Look(number, {"color": colour, "marker": marker, "linestyle": dashes[told]})
        for number, row in enumerate(rows)
        for agent, told, colour, marker in zip(row["agent"], row["told"], COLOURS, MARKERS, strict=False)
    }


def write_curves(runs: pd.DataFrame, style: dict[str, Look], *paths: Path) -> None:
    """Cumulative regret and the per-episode gap, in rows. Laid out by hand, since layout engines triple the time."""
    rows = [own for _, own in runs.groupby([*PROBLEM, runs["agent"].map(lambda agent: style[agent].row)])]
    shown = min(len(rows), MAX_ROWS)
    with matplotlib.rc_context(SETTINGS):
        figure = Figure(figsize=(WIDTH, ROW_HEIGHT * shown))
        for number, own in enumerate(rows[:shown]):
            bottom, height = (shown - number - 0.84) / shown, 0.68 / shown
            _draw_row(own, style, *(figure.add_axes((left, bottom, 0.29, height)) for left in (0.07, 0.445)))
        if shown < len(rows):
            figure.text(0.995, 0.001, f"{len(rows) - shown} more rows are left out", ha="right", va="bottom")
        _save(figure, paths)


def _draw_row(runs: pd.DataFrame, style: dict[str, Look], total: Axes, each: Axes) -> None:
    ends = checkpoints(runs["episodes"].iloc[0])
    coarse = np.unique(np.linspace(0, len(ends) - 1, GAP_BINS + 1)[1:].round().astype(int))
    widths, lines, names, largest = np.diff(ends[coarse], prepend=0), [], [], 0.0
    for number, (agent, own) in enumerate(runs.groupby("agent", sort=False)):
        curves, look, first = np.stack(own["curve"].tolist()), style[str(agent)].line, own.iloc[0]
        gaps = np.diff(curves[:, coarse], prepend=0) / widths
        for axes, x, samples in ((total, ends, curves), (each, ends[coarse] - (widths - 1) / 2, gaps)):
            mean, low, high = interval(samples)
            axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
            every = max(1, len(x) // 6)
            (line,) = axes.plot(x, mean, markevery=(number * every // 7, every), markersize=4, lw=1.4, **look)
        notes = (
            first["constants"],
            "" if first["estimator"] == "exact" else "SAMPLED",
            "" if STALE in first["agent"] else first["version"],
        )
        name = textwrap.fill(f"{agent}{''.join(f' ({note})' for note in notes if note)}", LEGEND_CHARACTERS)
        lines.append(line)
        names.append(f"{name}\ntold {first['told']}" if runs["told"].nunique() > 1 else name)
        largest = max(largest, gaps.max())
        if own["certified"].notna().all():
            bounds = np.diff(np.mean(own["certified"].tolist(), axis=0)[coarse], prepend=0) / widths
            lines += each.plot(ends[coarse] - (widths - 1) / 2, bounds, color=look["color"], lw=0.7)
            names.append("its certificate")
    each.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10((largest or 1) / GAP_RANGE)), linscale=0.5)
    each.yaxis.set_major_formatter("{x:g}")
    each.minorticks_off()
    total.update_datalim([(0, 0)])
    finals = runs.groupby("agent")["regret"].mean()
    if finals.max() > 10 * finals.min() > 0:  # on a linear scale the best agents would lie on the axis
        total.set(yscale="log", ylim=(finals.min() / 4, 1.5 * finals.max()))
        total.yaxis.set_major_formatter("{x:g}")
    each.set_ylim(0, 1.5 * largest or 1)
    for axes, title in ((total, "cumulative regret"), (each, "regret per episode")):
        axes.set(xlabel="episode", ylabel=title, xlim=(0, ends[-1]))
        axes.xaxis.set_label_coords(0.5, -0.14)
        axes.yaxis.set_label_coords(-0.18, 0.5)
        axes.locator_params(axis="x", nbins=4)
        axes.grid(alpha=0.25)
    title = f"{problem_title(*runs[PROBLEM].iloc[0])}: mean across seeds, with 95% bootstrap bands"
    total.text(-0.2, 1.08, title, transform=total.transAxes, fontsize=10)
    told = f"told {runs['told'].iloc[0]}" if runs["told"].nunique() == 1 else None
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1.02, 0.45), "alignment": "left"}
    each.legend(lines, names, title=told, fontsize=8, frameon=False, handlelength=3, **place)


def write_ranking(table: pd.DataFrame, title: str, *paths: Path) -> None:
    """The agents that have a rank in `tables.ranking_table`, under a heading for what they were told."""
    names, headings = list[str](), []
    ranked = table.dropna(subset="rank")
    with matplotlib.rc_context(SETTINGS):
        figure = Figure(figsize=(8, 1.2 + 0.21 * (len(ranked) + ranked["told"].nunique())), layout="constrained")
        axes = figure.subplots()
        for (told, own), colour in zip(ranked.groupby("told"), itertools.cycle(COLOURS)):
            headings.append(len(names))
            names.append(f"told {told}")
            for row in own.to_dict("records"):
                y, exact = len(names), row["estimator"] == "exact"
                axes.hlines(y, row["normalised regret low"], row["normalised regret high"], colour)
                axes.plot(row["normalised regret"], y, "o", color=colour, mfc=colour if exact else "white", ms=5)
                names.append(textwrap.shorten(row["agent"], 70) + ("" if exact else " (SAMPLED)"))
        axes.axvline(1, color="grey", linestyle=":")
        linear_below = 0.01 if ranked["normalised regret"].min() < 0.1 else 0.1
        axes.set_xscale("symlog", linthresh=linear_below, linscale=0.5)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_yticks(range(len(names)), names)
        for heading in headings:
            axes.get_yticklabels()[heading].set_fontweight("bold")
        axes.set(xlabel="interquartile mean of regret over uniform play's, with 95% interval", title=title)
        axes.set(xlim=(0, 1.5 * max(1, ranked["normalised regret"].max())), ylim=(len(names), -1))
        axes.tick_params(axis="y", length=0)
        axes.grid(alpha=0.25)
        _save(figure, paths)


def _save(figure: Figure, paths: tuple[Path, ...]) -> None:
    for path in paths:
        save_figure(figure, path)

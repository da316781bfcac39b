"""Curves over a run, on axes: means across seeds, with 95% bootstrap bands."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from gym_nmrdp.arrays import Floats
from nmrdp_baselines.report.statistics import interval
from nmrdp_baselines.report.style import scale_axis
from nmrdp_baselines.report.sums import checkpoints, common_length, read_off

BINS, GAP_RANGE = 50, 1000  # gaps are on a log scale down to about the largest over GAP_RANGE
# A panel's name, the sum that it shows, and the sum that it is a rate of.
CUMULATIVE, GAP = ("cumulative regret", "regret", None), ("regret per episode", "regret", "episodes")
RETURN, INCOME = ("return per episode (not regret)", "earned", "episodes"), ("reward per step", "earned", "steps")

Panel = tuple[str, str, str | None]


class Line(NamedTuple):
    name: str
    runs: pd.DataFrame
    look: dict[str, Any]


def panels_for(runs: pd.DataFrame) -> list[Panel]:
    """Under a budget of steps an agent that finishes sooner plays more episodes, so cumulative regret would mislead."""
    if (runs["estimator"] == "returns").any():
        return [RETURN]
    return [INCOME, GAP] if runs["steps"].notna().all() else [CUMULATIVE, GAP]


def draw_curves(axes: Axes, lines: list[Line], panel: Panel, along: str, loglog: bool = False) -> list[Line2D]:
    """Returns a labelled artist for each line, and one for the certificates if it drew any."""
    handles, certified, finals, top, end = [], False, list[float](), 0.0, 1
    for number, (name, runs, look) in enumerate(lines):
        x, samples = _samples(runs, panel, along, loglog)
        mean, low, high = interval(samples)
        handles.append(
            draw_line(
                axes, x, (mean, low, high), look | {"label": name, "markevery": _marks(x, number / len(lines), loglog)}
            )
        )
        finals, top, end = [*finals, mean[-1]], max(top, mean.max()), max(end, common_length(runs["sums"], along))
        if panel == GAP and all(run.certificate is not None for run in runs["sums"]):
            x, bounds = _samples(runs, ("", "certificate", "episodes"), along, loglog)
            axes.plot(x, bounds.mean(axis=0), color=look["color"], lw=0.5)
            certified = True
    # On a linear scale the best agents would lie on the axis, one over the other.
    log = top > 0 and (loglog or (panel == CUMULATIVE and top > 10 * min(finals) > 0))
    axes.set(xlabel=along[:-1] if along == "episodes" else "env steps", ylabel=panel[0])
    axes.set(**({"xscale": "log"} if loglog else {}), xlim=(int(loglog), max(end, 2)))
    if log:
        axes.set(yscale="log", ylim=None if loglog else (min(finals) / 4, 1.5 * top))
    elif panel == GAP:
        linear = 10 ** np.ceil(np.log10((top if top > 0 else 1) / GAP_RANGE))
        axes.set_yscale("symlog", linthresh=linear, linscale=0.5)
        axes.set_ylim(0, 1.5 * max(top, linear))
    elif panel == CUMULATIVE:
        axes.update_datalim([(1, 0)])
    scale_axis(axes, "x", loglog)
    scale_axis(axes, "y", log)
    if panel == GAP and not log:
        axes.set_yticks([0, *(linear * 10.0**n for n in range(4) if linear * 10.0**n <= 1.5 * max(top, linear))])
    axes.grid(alpha=0.25)
    return handles + [Line2D([], [], color="0.3", lw=0.5, label="thin line: the agent's certificate")] * certified


def draw_line(axes: Axes, x: Floats, estimate: tuple[Floats, ...], look: dict[str, Any]) -> Line2D:
    """Open markers, placed apart from other lines', let close curves show through each other."""
    mean, low, high = estimate
    if np.isfinite(low).all():
        outline = np.column_stack([np.append(x, x[::-1]), np.append(low, high[::-1])])
        axes.add_artist(Polygon(outline, color=look["color"], alpha=0.13, linewidth=0))
        axes.update_datalim(outline)  # `fill` would do this one point at a time
    return axes.plot(x, mean, lw=1.1, markersize=4, markerfacecolor="none", markeredgewidth=0.9, **look)[0]


def _samples(runs: pd.DataFrame, panel: Panel, along: str, loglog: bool) -> tuple[Floats, Floats]:
    (_, shown, per), sums = panel, list(runs["sums"])
    x = checkpoints(common_length(sums, along))
    if per is None:
        return x.astype(float), read_off(sums, shown, along, x)
    ends = np.geomspace(1, x[-1], BINS // 2) if loglog else np.linspace(0, x[-1], BINS + 1)[1:]
    edges = np.append(0, np.unique(x[x.searchsorted(ends).clip(max=len(x) - 1)]))
    return (edges[1:] + edges[:-1] + 1) / 2, np.diff(read_off(sums, shown, along, edges)) / np.diff(
        read_off(sums, per, along, edges)
    )


def _marks(x: Floats, phase: float, log: bool) -> list[int]:
    place = np.log(x) if log else x
    wanted = place[0] + np.ptp(place) * (np.arange(4) + 0.2 + 0.8 * phase) / 4
    return [int(i) for i in np.unique(place.searchsorted(wanted).clip(max=len(x) - 1))]

"""Regret against a size or an option of the task."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gym_nmrdp import InputError, checks
from nmrdp_baselines.report import statistics
from nmrdp_baselines.report.curves import Line, draw_line
from nmrdp_baselines.report.frame import SIZES, in_order
from nmrdp_baselines.report.style import plain_number, scale_axis

SAME_VALUE = 0.01  # V* counts as constant within this share


def column_for(runs: pd.DataFrame, against: str) -> str:
    letters = {name: letter for letter, name in SIZES.items()}
    known = [name for name in (*task_columns(runs), *SIZES, "episodes", "noise", "steps") if runs[name].notna().any()]
    column = checks.choice(
        "column to plot against", against if against in known else letters.get(against, against), known
    )
    if runs.dropna(subset=[column, "regret"])[column].nunique() < 2:
        raise InputError(
            f"the runs that have regret and a {against} all have the same one, so there is nothing to plot"
        )
    return column


def task_columns(runs: pd.DataFrame) -> list[str]:
    return list(runs.columns[list(runs.columns).index("version") + 1 : list(runs.columns).index("versions")])


def families(runs: pd.DataFrame, column: str) -> list[tuple[str, pd.DataFrame]]:
    """The sets of runs that differ only along the axis, each with its name. A task's own seeds are pooled."""
    runs = runs.dropna(subset=[column, "regret"])
    runs = runs.assign(source=runs["task"].str.partition(":")[0])
    if column == "episodes":
        runs = runs.assign(terms=runs["terms"].str.replace(r"^[\d,]+ episodes(, )?", "", regex=True))
    others = [x for x in ("feedback", "noise", "terms") if x != column and runs[x].nunique() > 1]
    for name in ("source", *task_columns(runs)):
        if (
            "seed" not in name
            and runs.astype({name: str}).groupby([column, *others], dropna=False)[name].nunique().max() > 1
        ):
            others.append(name)
    names = [
        ", ".join(f"{run[x]}" if x in ("source", "terms") else f"{x} {run[x]}" for x in others)
        for run in runs[others].to_dict("records")
    ]
    runs = in_order(runs.assign(family=names or ""), ["family", "told", "agent", column, "seed"])
    return [(str(name), own) for name, own in runs.groupby("family", sort=False)]


def fitted(runs: pd.DataFrame, column: str) -> tuple[list[Any], list[Any], statistics.Estimate]:
    """The values along the axis, each one's regrets, and the exponent."""
    x, samples = map(list, zip(*((x, own.to_numpy()) for x, own in runs.groupby(column)["regret"]), strict=True))
    positive = pd.api.types.is_numeric_dtype(runs[column]) and min(x) > 0
    return x, samples, statistics.exponent(np.array(x, dtype=float), samples) if positive else (np.nan,) * 3


def draw_scaling(axes: Axes, lines: list[Line], column: str, loglog: bool) -> list[Line2D]:
    handles, every = [], pd.concat([line.runs for line in lines])
    values = sorted(every[column].unique())
    numeric = pd.api.types.is_numeric_dtype(every[column])
    for name, runs, look in lines:
        x, samples, (power, low, high) = fitted(runs, column)
        name += f": exponent {power:.2f}" * bool(np.isfinite(power)) + f" [{low:.2f}, {high:.2f}]" * bool(
            np.isfinite(low)
        )
        places = np.array(x if numeric else list(map(values.index, x)), dtype=float)
        handles.append(
            draw_line(
                axes, places, tuple(np.transpose([statistics.interval(own) for own in samples])), look | {"label": name}
            )
        )
    logs = loglog and numeric and values[0] > 0, loglog and every["regret"].max() > 0
    axes.set(xlabel=SIZES.get(column, column), ylabel="cumulative regret")
    for side, log in zip("xy", logs, strict=True):
        axes.set(**{f"{side}scale": "log" if log else "linear"})
        scale_axis(axes, side, bool(log))
    if not numeric:
        axes.set_xticks(range(len(values)), list(map(str, values)))
    elif len(values) <= 7 and np.diff(spots := np.log(values) if logs[0] else values).min() > np.ptp(spots) / 12:
        axes.set_xticks(values, list(map(plain_number, values)))
    axes.grid(alpha=0.25)
    optimum = every.groupby(column)["optimal_value"].mean()
    if np.ptp(optimum.to_numpy()) > SAME_VALUE * optimum.abs().max():
        note = f"V* changes along this axis, from {optimum.iloc[0]:.3g} to {optimum.iloc[-1]:.3g}"
        axes.set_xlabel(f"{axes.get_xlabel()}\n{note}")
    return handles

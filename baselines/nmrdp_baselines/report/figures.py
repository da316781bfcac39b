"""Figures of runs: one for a paper, or an overview of a folder. They are laid out by hand, which is three times
faster."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
lazy from matplotlib import pyplot

from gym_nmrdp import InputError
from nmrdp_baselines.report import scaling
from nmrdp_baselines.report.curves import Line, draw_curves, panels_for
from nmrdp_baselines.report.frame import PROBLEM, chosen, problem_title
from nmrdp_baselines.report.style import (
    COLUMN_INCHES,
    FONT,
    LINE_INCHES,
    SETTINGS,
    Choices,
    Look,
    PaperFigure,
    captions,
    line_look,
    save,
    wrap,
)
from nmrdp_baselines.report.sums import Sums

MAX_ROWS = 24  # in an overview
WIDTH, ROW_HEIGHT, LEGEND_CHARACTERS = 11.0, 3.1, 44
LEFT, RIGHT, BELOW = 0.58, 0.16, 0.42  # inches around a panel
LEGEND: dict[str, Any] = {
    "frameon": False,
    "handlelength": 3.2,
    "alignment": "left",
    "labelspacing": 0.25,
    "fontsize": FONT,
}


def plot_regret(
    runs: pd.DataFrame,
    ax: Axes | None = None,
    loglog: bool = False,
    against: str | None = None,
    *,
    agents: Sequence[str] | None = None,
    width: float = COLUMN_INCHES,
    title: bool = True,
) -> Axes:
    """Draw the rows of `load_results` on `ax`, or on a new figure `width` inches wide. Returns the axes.

    Each line is an agent's mean across seeds, with a 95% band. `against` is "steps", or a column such as "horizon",
    against which the whole run's regret is drawn, with its fitted exponent.
    """
    if not isinstance(runs, pd.DataFrame) or runs.empty or not {"result", "sums"} & set(runs):
        raise InputError("plot_regret takes the frame from load_results, or some of its rows")
    runs, choices = chosen(runs, agents), Choices(loglog, against, width, title).checked()
    sums: Any = runs["sums"] if "sums" in runs else list(map(Sums.of, runs["result"]))
    runs = runs.assign(sums=sums)
    if is_scaling(against):
        choices = choices._replace(against=scaling.column_for(runs, str(against)))
        parts, heading = scaling.families(runs, str(choices.against)), ""
    else:
        varying = [name for name in PROBLEM if runs[name].nunique() > 1]
        if 0 < (runs["estimator"] == "returns").mean() < 1:
            raise InputError("some of these runs have regret and some have only returns. Draw them apart")
        parts = [
            (", ".join(f"noise {own[x].iloc[0]:g}" if x == "noise" else own[x].iloc[0] for x in varying), own)
            for _, own in runs.groupby(PROBLEM, sort=False)
        ]
        heading = "" if varying else problem_title(*runs[PROBLEM].iloc[0])
    lines, shared = lines_of(parts)
    if ax is None:
        return paper_figure(
            lines, shared, heading, choices, lambda: pyplot.figure(FigureClass=PaperFigure), panels=1
        ).axes[0]
    with matplotlib.rc_context({"text.parse_math": False}):
        handles = _draw([ax], lines, choices)
        ax.legend(
            handles,
            [wrap(str(x.get_label()), LEGEND_CHARACTERS) for x in handles],
            title=wrap(shared, LEGEND_CHARACTERS),
            **LEGEND,
            title_fontsize=FONT,
        )
        if title and heading:
            ax.set_title(wrap(heading, LEGEND_CHARACTERS), fontsize=FONT)
    return ax


def is_scaling(against: str | None) -> bool:
    return against not in (None, "steps")


def lines_of(parts: list[tuple[str, pd.DataFrame]], style: dict[str, Look] | None = None) -> tuple[list[Line], str]:
    """A line for each agent in each named part, and what they all share."""
    each = [(part, own) for part, runs in parts for _, own in runs.groupby("agent", sort=False)]
    names, shared = captions([own.iloc[0].to_dict() for _, own in each])  # type: ignore[misc]
    return [
        Line(name + f", {part}" * bool(part), own, style[own["agent"].iloc[0]].line if style else line_look(number))
        for number, (name, (part, own)) in enumerate(zip(names, each, strict=True))
    ], shared


def rows_of(runs: pd.DataFrame, style: dict[str, Look]) -> list[pd.DataFrame]:
    """One problem's runs, in sets of agents that can be told apart."""
    return [own for _, own in runs.groupby(runs["agent"].map(lambda agent: style[agent].row))]


def paper_figure(
    lines: list[Line],
    shared: str,
    title: str,
    choices: Choices,
    new: Callable[[], Figure] = PaperFigure,
    panels: int = 2,
) -> Figure:
    """The title, the panels one above the other, and the legend below them."""
    runs, width = lines[0].runs, choices.width
    certified = any(line.runs["sums"].iloc[0].certificate is not None for line in lines)
    second = (choices.per_episode or certified or runs["steps"].notna().all()) and not is_scaling(choices.against)
    with matplotlib.rc_context(SETTINGS):
        figure = new()
        panes = [figure.add_axes((0, 0, 1, 1)) for _ in panels_for(runs)[: min(panels, 1 + second)]]
        handles = _draw(panes, lines, choices)
        names = [choices.wrapped(str(handle.get_label()), 0.6) for handle in handles]
        title, shared = choices.wrapped(title) * choices.title, choices.wrapped(shared)
        legend = LINE_INCHES * len("\n".join([shared, *names]).strip().split("\n")) + 0.1
        below, side = BELOW + LINE_INCHES * panes[0].get_xlabel().count("\n"), min(0.56 * width, 3.2)
        height = legend + len(panes) * (side + below) + 0.1 + LINE_INCHES * len(title.splitlines())
        figure.set_size_inches(width, height)
        for number, axes in enumerate(reversed(panes)):
            bottom = legend + below + number * (side + below)
            axes.set_position((LEFT / width, bottom / height, 1 - (LEFT + RIGHT) / width, side / height))
            _place_labels(axes, width - LEFT - RIGHT, side)
        figure.legend(
            handles,
            names,
            title=shared,
            loc="upper left",
            bbox_to_anchor=(0.01, legend / height),
            borderaxespad=0,
            **LEGEND,
        )
        if title:
            figure.text(0.5, 1 - 0.04 / height, title, ha="center", va="top")
    return figure


def write_curves(runs: pd.DataFrame, style: dict[str, Look], *paths: Path) -> None:
    """An overview for the screen, with a row of panels for each problem and set of agents."""
    rows = [row for _, own in runs.groupby(PROBLEM, sort=False) for row in rows_of(own, style)]
    shown = min(len(rows), MAX_ROWS)
    with matplotlib.rc_context(SETTINGS | {"font.size": 9}):
        figure = Figure(figsize=(WIDTH, ROW_HEIGHT * shown))
        for number, own in enumerate(rows[:shown]):
            bottom, height, (lines, shared) = (
                (shown - number - 0.84) / shown,
                0.68 / shown,
                lines_of([("", own)], style),
            )
            panes = [
                figure.add_axes((left, bottom, 0.29, height))
                for left, _ in zip((0.07, 0.43), panels_for(own), strict=False)
            ]
            handles = _draw(panes, lines, Choices())
            for axes in panes:
                _place_labels(axes, 0.29 * WIDTH, 0.68 * ROW_HEIGHT)
            title = f"{problem_title(*own[PROBLEM].iloc[0])}: mean across seeds, with 95% bootstrap bands"
            panes[0].text(-0.2, 1.06, wrap(title, 150), transform=panes[0].transAxes, va="bottom")
            names = [wrap(str(handle.get_label()), LEGEND_CHARACTERS - 6) for handle in handles]
            panes[-1].legend(
                handles,
                names,
                title=wrap(shared, LEGEND_CHARACTERS),
                loc="center left",
                bbox_to_anchor=(1.02, 0.45),
                **LEGEND,
                title_fontsize=FONT,
            )
        if shown < len(rows):
            figure.text(0.995, 0.001, f"{len(rows) - shown} more rows are left out", ha="right", va="bottom")
        save(figure, *paths, dpi=100)


def _draw(panes: list[Axes], lines: list[Line], choices: Choices) -> list[Line2D]:
    if is_scaling(choices.against):
        return scaling.draw_scaling(panes[0], lines, str(choices.against), choices.loglog)
    runs = pd.concat([line.runs[["estimator", "steps"]] for line in lines])
    along = "steps" if choices.against or runs["steps"].notna().all() else "episodes"
    return [
        draw_curves(axes, lines, panel, along, choices.loglog)
        for axes, panel in zip(panes, panels_for(runs), strict=False)
    ][-1]


def _place_labels(axes: Axes, width: float, height: float) -> None:
    axes.xaxis.set_label_coords(0.5, -0.23 / height)
    axes.yaxis.set_label_coords(-0.43 * matplotlib.rcParams["font.size"] / FONT / width, 0.5)  # clear of the ticks

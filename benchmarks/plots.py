"""Log-log panels for the studies."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from common import IMAGES
from gym_nmrdp.rendering.style import COLOURS
from nmrdp_baselines.report.statistics import exponent, interval
from nmrdp_baselines.report.style import MARKERS


def panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(5 * columns, 3.8 * rows), layout="constrained")
    return figure, list(np.ravel(figure.subplots(rows, columns)))


def draw(axes: Axes, x: Sequence[float], samples: np.ndarray, name: str, look: int, dashes: str = "-") -> str:
    """The mean of samples [seeds, len(x)] with its 95% band. Returns the fitted exponent as text."""
    mean, low, high = interval(samples)
    axes.loglog(x, mean, dashes, marker=MARKERS[look], markersize=4, color=COLOURS[look], label=name)
    axes.fill_between(x, low, high, color=COLOURS[look], alpha=0.15, linewidth=0)
    axes.set_xticks(x, [f"{value:,g}" for value in x])
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.set_yticks([], minor=True)
    axes.grid(visible=True, alpha=0.25)
    return "{:.2f} [{:.2f}, {:.2f}]".format(*exponent(np.array(x), samples.T)).replace(" [nan, nan]", "")


def save(figure: Figure, name: str, folder: Path = IMAGES) -> None:
    """With one legend for all the panels."""
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4, frameon=False)
    folder.mkdir(exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=100)

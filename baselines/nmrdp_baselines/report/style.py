"""How figures look. Colour is never the only cue, and users' names are never cut."""

import itertools
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from gym_nmrdp import checks
from gym_nmrdp.rendering.pictures import save_figure
from gym_nmrdp.rendering.style import COLOURS
from nmrdp_baselines.report.frame import STALE, in_order

COLUMN_INCHES, DPI, FONT = 3.4, 300, 8
LINE_INCHES, CHARACTERS_AN_INCH = 0.142, 15.5
MARKERS = "osD^vPX"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (2, 2)))
SETTINGS: Any = {
    "text.parse_math": False,
    "font.size": FONT,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "savefig.dpi": DPI,
    "axes.titley": 1.0,  # measuring where titles and labels fit is slow
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class PaperFigure(Figure):
    """Saves with embedded fonts and at 300 dpi, whatever the user's own settings."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with matplotlib.rc_context(SETTINGS):
            super().savefig(*arguments, **keywords)


class Choices(NamedTuple):
    """What a user may choose about a figure. `width` is in inches."""

    loglog: bool = False
    against: str | None = None
    width: float = COLUMN_INCHES
    title: bool = True
    per_episode: bool = False

    def checked(self) -> Choices:
        return self._replace(width=checks.number("width", self.width, 2, 20))

    def wrapped(self, text: str, indent: float = 0.1) -> str:
        return wrap(text, int((self.width - indent) * CHARACTERS_AN_INCH))


class Look(NamedTuple):
    row: int
    line: dict[str, Any]


def line_look(number: int) -> dict[str, Any]:
    """Past the last colour, markers and dashes pair up anew."""
    turn, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "marker": MARKERS[(place + turn) % 7], "linestyle": DASHES[(place + 2 * turn) % 7]}


def looks(runs: pd.DataFrame) -> dict[str, Look]:
    """Within a row each agent has its own colour, marker and dashes.

    With more agents than colours, those that were told the same stay in one row where they fit.
    """
    rows: list[list[str]] = [[]]
    for _, own in in_order(runs.drop_duplicates("agent"), ["told", "estimator", "agent"]).groupby("told", sort=False):
        for first in range(0, len(own), len(COLOURS)):
            some = list(own["agent"].iloc[first : first + len(COLOURS)])
            rows += [[]] * (len(rows[-1]) + len(some) > len(COLOURS))
            rows[-1] = rows[-1] + some
    return {agent: Look(number, line_look(place)) for number, row in enumerate(rows) for place, agent in enumerate(row)}


def captions(firsts: list[dict[str, Any]]) -> tuple[list[str], str]:
    """For one run of each line, its name with what sets it apart; and what all the lines share."""
    notes = [
        [
            f"{run['constants']} constants" if run["constants"] and "constants=" not in run["agent"] else "",
            "sampled regret" if run["estimator"] == "sampled" else "",
            "" if STALE in run["agent"] else run["version"],
            f"told {run['told']}",
        ]
        for run in firsts
    ]
    shared = [note for note in notes[0] if note and all(note in own for own in notes)]
    apart = [
        ", ".join(x.removesuffix(" constants") for x in own if x and x not in (*shared, "told nothing more"))
        for own in notes
    ]
    names = [run["agent"] + f" ({own})" * bool(own) for run, own in zip(firsts, apart, strict=True)]
    return names, ", ".join(shared)


def wrap(text: str, width: int) -> str:
    """Breaks after a colon too, since options are joined by those."""
    wrapper = textwrap.TextWrapper(max(width, 8))
    wrapper.wordsep_re = re.compile(r"(\s+|(?<=:))")
    return "\n".join(itertools.chain.from_iterable(map(wrapper.wrap, text.split("\n"))))


def plain_number(value: float, _: object = None) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e12:
            return f"{value / size:g}{letter}"
    return f"{value:g}"


def scale_axis(axes: Axes, side: str, log: bool) -> None:
    """A few ticks, in plain numbers. Call it once the limits are known."""
    axis = getattr(axes, f"{side}axis")
    decades = np.ptp(np.log10(axis.get_view_interval())) if log else 0
    steps = (1.0,) if decades > 2 else (1.0, 2.0, 5.0)
    axis.set_major_locator(
        LogLocator(subs=steps, numticks=8) if decades > 0.7 else MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
    )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(plain_number))


def save(figure: Figure, *paths: Path, dpi: int = DPI) -> None:
    for path in paths:
        save_figure(figure, path, dpi)

"""The figure of a ranking."""

import itertools
from pathlib import Path

import matplotlib
import pandas as pd

from gym_nmrdp.rendering.style import COLOURS
from nmrdp_baselines.report.style import LINE_INCHES, SETTINGS, Choices, PaperFigure, plain_number, save

NAMES_SHARE, BELOW = 0.44, 0.58  # of the width; in inches


def write_ranking(table: pd.DataFrame, title: str, choices: Choices, *paths: Path) -> None:
    """The agents that have a rank in `tables.ranking_table`, under a heading for what they were told."""
    ranked, width, y = table.dropna(subset="rank"), choices.width, 0.0
    names = min(NAMES_SHARE * width, 2.5)
    with matplotlib.rc_context(SETTINGS):
        figure = PaperFigure()
        axes = figure.add_axes((0, 0, 1, 1))
        beside, edge = axes.get_yaxis_transform(), -(names - 0.05) / (width - names - 0.1)

        def write(text: str, indent: float, **look: object) -> float:
            nonlocal y
            text = choices.wrapped(text, indent)
            y += (lines := text.count("\n") + 1)
            axes.text(edge, y - lines / 2, text, look, transform=beside, va="center")
            return y - lines / 2

        for (told, own), colour in zip(ranked.groupby("told"), itertools.cycle(COLOURS)):
            y += 0.4
            write(f"told {told}", 0.4, weight="bold")
            rows = own.to_dict("records")
            places = [write(_name(row), width - names) for row in rows]
            axes.hlines(places, own["normalised regret low"], own["normalised regret high"], colour)
            fills = [colour if row["estimator"] == "exact" else "white" for row in rows]
            axes.scatter(own["normalised regret"], places, 14, fills, edgecolors=colour, zorder=3)
        axes.axvline(1, color="grey", linestyle=":")
        axes.set_xscale("symlog", linthresh=0.01 if ranked["normalised regret"].min() < 0.1 else 0.1, linscale=0.5)
        axes.xaxis.set_major_formatter(plain_number)
        axes.set(xlim=(0, 1.5 * max(1, ranked["normalised regret"].max())), ylim=(y + 0.4, 0), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        title, inside = choices.wrapped(title) * choices.title, LINE_INCHES * (y + 0.4)
        height = BELOW + inside + 0.08 + LINE_INCHES * len(title.splitlines())
        figure.set_size_inches(width, height)
        axes.set_position((names / width, BELOW / height, 1 - (names + 0.1) / width, inside / height))
        caption = "regret over uniform play's: interquartile mean, with 95% interval"
        figure.text(0.5, (BELOW - 0.25) / height, choices.wrapped(caption), ha="center", va="top")
        figure.text(0.5, 1 - 0.04 / height, title, ha="center", va="top")
        save(figure, *paths)


def _name(row: dict[object, object]) -> str:
    notes = ["theory"] * (row["constants"] == "theory") + ["sampled"] * (row["estimator"] != "exact")
    return f"{row['agent']}" + f" ({', '.join(notes)})" * bool(notes)

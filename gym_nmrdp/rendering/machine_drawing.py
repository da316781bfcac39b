"""A machine on matplotlib axes, with its states on a circle."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from gym_nmrdp.alphabet import AlphabetLike
from gym_nmrdp.arrays import Floats
from gym_nmrdp.formats.dot import edge_captions, state_caption
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.rendering.style import colour_of

MAX_STATES = 40
BEND = 0.18
TEXT: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False, "zorder": 5}


def draw_automaton(axes: Axes, machine: RewardMachine, alphabet: AlphabetLike | None) -> None:
    axes.set(aspect="equal", xlim=(-1.9, 1.9), ylim=(-1.7, 1.7))
    axes.set_axis_off()
    U = machine.n_states
    if U > MAX_STATES:
        axes.text(0, 0, f"{U:,} states are too many to draw here.\nto_dot exports the machine.", **TEXT)
        return
    angles = np.pi - 2 * np.pi * np.arange(U) / U
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    centres, radius, size = outward * (U > 1), min(0.2, 1.6 / U), min(9, 4 + 40 / U)
    for u, (x, y) in enumerate(centres):
        axes.add_patch(Circle((x, y), radius, facecolor="white", edgecolor=colour_of(u), lw=2.5, zorder=3))
        axes.text(x, y, state_caption(machine, u), fontsize=size - (machine.final[u] != 0), **TEXT)
    entry = np.array([-0.5, -0.87])
    _arrow(axes, centres[0] + entry * (radius + 0.22), centres[0] + entry * radius, 0.0)

    for (u, v), captions in edge_captions(machine, alphabet).items():
        if u == v:
            start, end = (centres[u] + radius * _turned(outward[u], turn) for turn in (-0.5, 0.5))
            _arrow(axes, start, end, 1.8)
            x, y = centres[u] + outward[u] * (2 * radius + 0.16 + 0.12 * abs(outward[u, 0]))
        else:
            along = (centres[v] - centres[u]) / np.linalg.norm(centres[v] - centres[u])
            start, end = centres[u] + radius * _turned(along, 0.35), centres[v] - radius * _turned(along, -0.35)
            _arrow(axes, start, end, -BEND)
            x, y = 0.58 * start + 0.42 * end + BEND / 2 * _turned(end - start, np.pi / 2)
        text = "\n".join(textwrap.fill(caption, 22) for caption in captions)
        axes.text(x, y, text, fontsize=size, bbox={"facecolor": "white", "lw": 0, "pad": 1, "alpha": 0.9}, **TEXT)


def _turned(vector: Floats, angle: float) -> Floats:
    return np.asarray(np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) @ vector)


def _arrow(axes: Axes, start: Floats, end: Floats, bend: float) -> None:
    look: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 12, "color": "0.3", "shrinkA": 0, "shrinkB": 1}
    axes.add_patch(FancyArrowPatch(tuple(start), tuple(end), connectionstyle=f"arc3,rad={bend}", **look))

"""A machine on matplotlib axes, in layers. Graphviz places the states, edges and captions, in points."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, PathPatch, Polygon
from matplotlib.path import Path

from gym_nmrdp.alphabet import AlphabetLike
from gym_nmrdp.arrays import Floats
from gym_nmrdp.formats.dot import edge_captions, state_caption
from gym_nmrdp.formats.graphviz import read_graph
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.rendering.style import colour_of

MAX_STATES, MAX_EDGES = 64, 300
POINTS, FONT = 72, 10  # to the inch; of all text
TEXT: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False, "zorder": 5}


class MachineDrawing:
    """`inches` is the size at which its text has the usual size."""

    def __init__(self, machine: RewardMachine, alphabet: AlphabetLike | None) -> None:
        self._machine, self._graph, self.inches = machine, None, (4.0, 1.0)
        captions = edge_captions(machine, alphabet) if machine.n_states <= MAX_STATES else {}
        self._captions = {pair: "\n".join(textwrap.fill(x, 22) for x in lines) for pair, lines in captions.items()}
        if machine.n_states > MAX_STATES or len(captions) > MAX_EDGES:
            return
        lines = ["rankdir=LR; nodesep=0.22; ranksep=0.25; node [fixedsize=true]; start [shape=point]; start -> 0"]
        for u in range(machine.n_states):
            lines.append(
                f"{u} [width={0.95 if machine.final[u] else 0.42}, height={0.55 if machine.final[u] else 0.42}]"
            )
        lines += [f"{u} -> {v} [arrowsize=0.7, label={_room_for(text)}]" for (u, v), text in self._captions.items()]
        self._graph = read_graph("digraph {" + "; ".join(lines) + "}", "the drawing", layout=True)
        self._size = _points(self._graph.graph_attr["bb"])[1] + 16
        self.inches = self._size[0] / POINTS, self._size[1] / POINTS

    def draw(self, axes: Axes) -> None:
        axes.set_axis_off()
        if self._graph is None:
            message = (
                f"This machine of {self._machine.n_states:,} states is too large to draw here.\nto_dot exports it."
            )
            axes.text(0.5, 0.5, message, **TEXT)
            return
        axes.set(aspect="equal", xlim=(-8, self._size[0] - 8), ylim=(-8, self._size[1] - 8))
        for u in range(self._machine.n_states):
            node = self._graph.get_node(u).attr
            (x, y), size = _points(node["pos"])[0], (POINTS * float(node[side]) for side in ("width", "height"))
            axes.add_patch(Ellipse((x, y), *size, facecolor="white", edgecolor=colour_of(u), lw=2.5, zorder=3))
            axes.text(x, y, state_caption(self._machine, u), fontsize=FONT, **TEXT)
        for edge in self._graph.edges_iter():
            colour = "0.3" if edge[0] == "start" else colour_of(int(edge[0]))
            _arrow(axes, _points(edge.attr["pos"].removeprefix("e,")), colour)
            if edge[0] != "start":
                (x, y), text = _points(edge.attr["lp"])[0], self._captions[int(edge[0]), int(edge[1])]
                axes.text(x, y, text, fontsize=FONT, **TEXT)


def _room_for(text: str) -> str:
    """An empty box of the text's size, so that the layout depends on no installed font."""
    lines = text.split("\n")
    width, height = round(0.62 * FONT * max(map(len, lines))) + 6, round(1.25 * FONT * len(lines)) + 2
    return f'<<table border="0" cellspacing="0"><tr><td width="{width}" height="{height}"></td></tr></table>>'


def _points(text: str) -> Floats:
    return np.array(text.replace("\\\n", "").replace(",", " ").split(), dtype=float).reshape(-1, 2)


def _arrow(axes: Axes, points: Floats, colour: str) -> None:
    """The tip comes first, and then the control points of a cubic spline."""
    tip, base = points[0], points[-1]
    curve = Path(points[1:], [Path.MOVETO, *[Path.CURVE4] * (len(points) - 2)])
    axes.add_patch(PathPatch(curve, fill=False, edgecolor=colour, lw=1))
    side = 0.35 * (tip - base)[::-1] * (1, -1)
    axes.add_patch(Polygon([tip, base + side, base - side], color=colour, lw=0))

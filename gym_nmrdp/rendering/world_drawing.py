"""A world, and a route through it, on matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gym_nmrdp.arrays import Floats
from gym_nmrdp.layout import Layout
from gym_nmrdp.rendering.style import colour_of
from gym_nmrdp.task import NMRDP

MAX_MARKS, MAX_ARROWS = 400, 3000
FAINTEST = 0.08  # expected moves an episode


def draw_world(axes: Axes, task: NMRDP, inches: float = 4.0) -> Layout:
    layout = task.layout or Layout.by_number(task.n_states)
    rows, columns = layout.shape
    shade = np.full((rows, columns, 3), 0.3)
    shade[tuple(layout.cells.T)] = 1.0
    for (row, column), mark in layout.marks.items():
        shade[row, column] = (1.0, 0.93, 0.7) if task.layout else 1.0
        if len(layout.marks) <= MAX_MARKS:
            cell = 72 * inches / max(rows, columns)  # in points
            size = min(12, 0.8 * cell, 1.3 * cell / len(mark))
            inset, corner = (0.44, {"va": "top"}) if cell > 2 * size else (0.0, {"va": "center", "ha": "center"})
            axes.text(column - inset, row - inset, mark, corner, fontsize=size, parse_math=False, zorder=4)
    axes.imshow(shade, interpolation="nearest")
    if max(rows, columns) <= 60:
        axes.hlines(np.arange(rows) - 0.5, -0.5, columns - 0.5, color="0.85", lw=0.6)
        axes.vlines(np.arange(columns) - 0.5, -0.5, rows - 0.5, color="0.85", lw=0.6)
    segments = []
    for one, other in layout.walls:
        middle, across = np.add(one, other)[::-1] / 2, np.subtract(one, other) / 2
        segments.append([middle - across, middle + across])
    axes.add_collection(LineCollection(segments, color="0.2", lw=2.5))
    axes.set(xticks=[], yticks=[], xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    return layout


def draw_route(axes: Axes, task: NMRDP, layout: Layout, flow: Floats) -> None:
    """Arrows for moves and dots for stays: stronger where more frequent, and coloured by the machine's state."""
    U, places = task.machine.n_states, layout.cells[:, ::-1]
    o, u = np.nonzero(flow)
    ends = places[task.world.pairs[o] // task.n_actions], places[task.world.outcomes.next_state[o]]
    moves, which = np.unique(np.column_stack([*ends, u]), axis=0, return_inverse=True)
    amounts = np.bincount(which.ravel(), flow[o, u])
    strongest = np.argsort(-amounts)[:MAX_ARROWS]
    strongest = strongest[amounts[strongest] >= FAINTEST * min(1, amounts.max(initial=0))]
    scale = min(1.0, max(12 / max(layout.shape), 0.6))
    for (x, y, to_x, to_y, state), amount in zip(moves[strongest], amounts[strongest], strict=True):
        lane, strength = 0.5 * ((state + 0.5) / U - 0.5), min(1.0, amount / min(1, amounts.max()))
        look: dict[str, Any] = {"color": colour_of(state), "alpha": 0.25 + 0.75 * strength}
        if (x, y) == (to_x, to_y):
            axes.plot(x + lane, y + lane, "o", markersize=scale * min(12, 3 + 3 * np.sqrt(amount)), **look)
        else:
            bend = 0.0 if abs(to_x - x) + abs(to_y - y) == 1 else 0.2
            look |= {"arrowstyle": "-|>", "lw": scale * (0.4 + 2 * strength), "connectionstyle": f"arc3,rad={bend}"}
            axes.annotate("", (to_x + lane, to_y + lane), (x + lane, y + lane), size=12 * scale, arrowprops=look)
    starts = places[task.world.initial > 0]
    axes.plot(starts[:, 0] - 0.3, starts[:, 1] + 0.3, "k*", markersize=11 * scale)

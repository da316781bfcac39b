"""A world as text."""

import itertools

import numpy as np

from gym_nmrdp.task import NMRDP


def as_text(task: NMRDP, state: int) -> str:
    """The map, with '@' for the agent and the first letter of each mark. A world with no map gives the state."""
    layout = task.layout
    if layout is None:
        return f"state {state}"
    stride = 2 if layout.walls else 1  # thin walls need room between the cells
    rows, columns = layout.shape
    canvas = np.full((stride * (rows - 1) + 1, stride * (columns - 1) + 1), " ")
    canvas[::stride, ::stride] = "#"
    canvas[tuple(stride * layout.cells.T)] = "."
    for (row, column), mark in itertools.chain(layout.marks.items(), [(layout.cells[state], "@")]):
        canvas[stride * row, stride * column] = mark[0]
    for one, other in layout.walls:
        canvas[one[0] + other[0], one[1] + other[1]] = "|" if one[0] == other[0] else "-"
    return "\n".join(map("".join, canvas))

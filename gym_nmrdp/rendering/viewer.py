"""Frames of a running env."""

import numpy as np
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gym_nmrdp.rendering.style import colour_of
from gym_nmrdp.rendering.world_drawing import draw_world
from gym_nmrdp.task import NMRDP


class Viewer:
    """Shows frames in a window at `fps`, or returns them as arrays [height, width, 3] if that is None."""

    def __init__(self, task: NMRDP, fps: float | None) -> None:
        self._fps = fps
        self._figure = pyplot.figure(figsize=(4.8, 4), dpi=100) if fps else Figure(figsize=(4.8, 4), dpi=100)
        self._axes = self._figure.add_axes((0.04, 0.04, 0.92, 0.86))
        self._layout = draw_world(self._axes, task)
        size = min(24, max(3, 140 / max(self._layout.shape)))
        (self._agent,) = self._axes.plot([], [], "o", color=colour_of(0), markersize=size)

    def frame(self, state: int, status: str) -> NDArray[np.uint8] | None:
        row, column = self._layout.cells[state]
        self._agent.set_data([column], [row])
        self._axes.set_title(status, fontsize=10)
        if self._fps:
            pyplot.pause(1 / self._fps)
            return None
        canvas = FigureCanvasAgg(self._figure)
        canvas.draw()  # type: ignore[no-untyped-call]
        return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        if self._fps:
            pyplot.close(self._figure)

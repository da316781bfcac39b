"""Picture files of tasks and machines. They need matplotlib and no system package."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_nmrdp import checks
from gym_nmrdp.alphabet import AlphabetLike
from gym_nmrdp.formats.files import MARK, PathLike, replacing
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.planning import Solution, solve
from gym_nmrdp.rendering.machine_drawing import MachineDrawing
from gym_nmrdp.rendering.route import optimal_flow
from gym_nmrdp.rendering.world_drawing import draw_route, draw_world
from gym_nmrdp.task import NMRDP

INCHES_A_CELL, MAX_WORLD_INCHES, MAX_ROW_INCHES, TITLE_INCHES = 0.2, 12.0, 13.0, 4.6
MACHINE_KEY = "labels / reward; other labels change nothing; - is the empty label"


def draw_task(task: NMRDP, path: PathLike, title: str = "") -> Solution:
    """The world with the optimal route, beside the machine. Returns the solution that was drawn."""
    _picture_format(path)
    solution = solve(task)
    drawing, cells = MachineDrawing(task.machine, task.alphabet), (task.layout or Layout.by_number(task.n_states)).shape
    side = min(max(4.8, INCHES_A_CELL * max(cells)), MAX_WORLD_INCHES)
    world = side, max(side * min(cells[0] / cells[1], 1), 1.0)
    figure, (left, right) = _panels(world, drawing.inches)
    draw_route(left, task, draw_world(left, task, side), optimal_flow(solution))
    drawing.draw(right)
    left.set_title("optimal route from the star, coloured by machine state; dots are stays", fontsize=9)
    right.set_title(MACHINE_KEY, fontsize=9)
    discount = f", discount {task.discount:g}" * (task.discount < 1)
    heading = f"{title}   V* = {solution.value:.4g} in {task.horizon} steps{discount}".strip()
    figure.suptitle(heading, y=1 - 0.1 / figure.get_figheight(), parse_math=False)
    save_figure(figure, path)
    return solution


def draw_machine(machine: RewardMachine, path: PathLike, alphabet: AlphabetLike | None = None) -> None:
    """Write a picture of the machine: .png, .pdf or .svg."""
    drawing = MachineDrawing(machine, alphabet)
    figure, (axes,) = _panels(drawing.inches)
    drawing.draw(axes)
    axes.set_title(MACHINE_KEY, fontsize=9)
    save_figure(figure, path)


def _panels(*sizes: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """Axes of just these sizes in inches, side by side or, if that would be too wide, one above the other."""
    rooms = np.array([(max(width, TITLE_INCHES) + 0.4, height + 0.5) for width, height in sizes])
    along = int(rooms[:, 0].sum() > MAX_ROW_INCHES)
    whole = np.where(np.arange(2) == along, rooms.sum(axis=0), rooms.max(axis=0))
    page = np.add(whole, (0, 0.4 * (len(sizes) > 1)))
    figure, axes = Figure(figsize=(page[0], page[1])), []
    for size, room, before in zip(sizes, rooms[:, along], rooms[:, along].cumsum(), strict=True):
        centre = whole / 2 - (0, 0.1)
        centre[along] = whole[1] - before + room / 2 - 0.1 if along else before - room / 2
        axes.append(figure.add_axes((*((centre - np.divide(size, 2)) / page), *(size / page))))
    return figure, axes


def save_figure(figure: Figure, path: PathLike, dpi: int = 100) -> None:
    """The file is marked as ours, so that a later command may replace it."""
    kind = _picture_format(path)
    quickly: dict[str, Any] = {"pil_kwargs": {"compress_level": 2}} if kind == "png" else {}
    with replacing(path) as file:
        figure.savefig(file, format=kind, dpi=dpi, metadata={"Software" if quickly else "Creator": MARK}, **quickly)


def _picture_format(path: PathLike) -> str:
    return checks.choice("picture format", Path(path).suffix.lower(), (".png", ".pdf", ".svg"))[1:]

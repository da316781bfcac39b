"""Picture files of tasks and machines. They need matplotlib and no system package."""

from pathlib import Path

from matplotlib.figure import Figure

from gym_nmrdp import checks
from gym_nmrdp.alphabet import AlphabetLike
from gym_nmrdp.formats.files import MARK, PathLike, replacing
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.planning import Solution, solve
from gym_nmrdp.rendering.machine_drawing import draw_automaton
from gym_nmrdp.rendering.route import optimal_flow
from gym_nmrdp.rendering.world_drawing import draw_route, draw_world
from gym_nmrdp.task import NMRDP

MACHINE_KEY = "labels / reward; other labels change nothing; - is the empty label"


def draw_task(task: NMRDP, path: PathLike, title: str = "") -> Solution:
    """The world with the optimal route, beside the machine. Returns the solution that was drawn."""
    _picture_format(path)
    solution = solve(task)
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_route(left, task, draw_world(left, task), optimal_flow(solution))
    draw_automaton(right, task.machine, task.alphabet)
    left.set_title("optimal route from the star, coloured by machine state; dots are stays", fontsize=9)
    right.set_title(MACHINE_KEY, fontsize=9)
    figure.suptitle(f"{title}   V* = {solution.value:.4g} in {task.horizon} steps".strip(), parse_math=False)
    save_figure(figure, path)
    return solution


def draw_machine(machine: RewardMachine, path: PathLike, alphabet: AlphabetLike | None = None) -> None:
    """Write a picture of the machine: .png, .pdf or .svg."""
    figure = Figure(figsize=(6.5, 6), layout="constrained")
    axes = figure.subplots()
    draw_automaton(axes, machine, alphabet)
    axes.set_title(MACHINE_KEY, fontsize=9)
    save_figure(figure, path)


def save_figure(figure: Figure, path: PathLike, dpi: int = 100) -> None:
    """The file is marked as ours, so that a later command may replace it."""
    kind = _picture_format(path)
    with replacing(path) as file:
        figure.savefig(file, format=kind, dpi=dpi, metadata={"Software" if kind == "png" else "Creator": MARK})


def _picture_format(path: PathLike) -> str:
    return checks.choice("picture format", Path(path).suffix.lower(), (".png", ".pdf", ".svg"))[1:]

import gymnasium as gym
import matplotlib.image
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, PathPatch

from gym_nmrdp import TASKS, make_task, solve
from gym_nmrdp.rendering.machine_drawing import MachineDrawing
from gym_nmrdp.rendering.pictures import draw_machine, draw_task
from gym_nmrdp.rendering.route import optimal_flow
from oracles import random_dense


def test_text_shows_the_agent_and_the_marks():
    env = gym.make("NMRDP-Sequence-v0", render_mode="ansi", slip=0)
    env.reset(seed=0)
    env.step(0)
    assert env.render() == "a@c\n...\nd.b\nstep 1 of 30, machine state 0\n"


def test_frames_follow_the_agent():
    env = gym.make("NMRDP-Office-v0", render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(0)
    assert (before.dtype, before.shape[2]) == (np.uint8, 3)
    assert (before[60:] != env.render()[60:]).any()


def test_human_mode_opens_a_figure_and_closes_it(monkeypatch):
    from matplotlib import pyplot

    pauses = []
    monkeypatch.setattr(pyplot, "pause", pauses.append)
    pyplot.switch_backend("agg")
    with gym.make("NMRDP-Sequence-v0", render_mode="human") as env:
        env.reset(seed=0)
        env.step(0)
        assert (len(pauses), len(pyplot.get_fignums())) == (2, 1)
    assert not pyplot.get_fignums()


def test_the_route_drawn_is_a_shortest_one():
    assert optimal_flow(solve(make_task("NMRDP-Office-v0"))).sum() == 15


@pytest.mark.slow
@pytest.mark.parametrize("task", [*TASKS, random_dense(0).task()], ids=str)
def test_both_halves_of_a_picture_are_drawn(task, tmp_path):
    draw_task(make_task(task), tmp_path / "task.png")
    pixels = matplotlib.image.imread(tmp_path / "task.png")[60:, :, :3]
    assert all(np.ptp(half, axis=2).max() > 0.3 for half in np.array_split(pixels, 2, axis=1))


def test_names_stay_text_in_pictures(tmp_path):
    draw_machine(make_task("NMRDP-Lock-v0").machine, tmp_path / "m.svg", [r"$\nonsense{$", "<b>"])
    assert "<b>" not in (tmp_path / "m.svg").read_text()


@pytest.mark.parametrize("options", [{}, {"discount": 0.9}, {"ltlf": "F(a & F b) & G !h"}])
def test_the_route_on_craft_is_as_long_as_the_nearest_pair_of_places(options):
    task = make_task("NMRDP-Craft-v0", size=15, horizon=200, **options)
    wood, shed = ([np.array(cell) for cell, x in task.layout.marks.items() if x == name] for name in "ab")
    shortest = min(np.abs(a - 7).sum() + np.abs(a - b).sum() for a in wood for b in shed)
    assert optimal_flow(solve(task)).sum() == shortest
    if "discount" in options:
        assert solve(task).value == pytest.approx(0.9 ** (shortest - 1))


def test_a_map_keeps_its_last_walls():
    env = gym.make("NMRDP-Craft-v0", size=5, render_mode="ansi")
    env.reset(seed=0)
    rows = env.render().split("\n")[:5]
    assert (rows[0], rows[4], {row[-1] for row in rows}) == ("#####", "#####", {"#"})


def test_no_edge_or_caption_touches_a_state_and_no_colour_repeats():
    task = make_task("NMRDP-Random-v0", states=27)
    axes = Figure().subplots()
    MachineDrawing(task.machine, task.alphabet).draw(axes)
    states = [patch for patch in axes.patches if isinstance(patch, Ellipse)]
    assert len({patch.get_edgecolor() for patch in states}) == 27
    curves = [patch.get_path() for patch in axes.patches if isinstance(patch, PathPatch)]
    points = [piece(np.linspace(0, 1, 20)) for curve in curves for piece, _ in curve.iter_bezier()]
    points.append([text.get_position() for text in axes.texts[27:]])
    distances = np.linalg.norm(np.vstack(points)[:, None] - [patch.center for patch in states], axis=2)
    assert distances.min() > 0.9 * states[0].width / 2

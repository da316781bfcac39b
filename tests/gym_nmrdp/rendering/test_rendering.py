import gymnasium as gym
import matplotlib.image
import numpy as np
import pytest

from gym_nmrdp import TASKS, make_task, solve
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


@pytest.mark.parametrize("task", [*TASKS, random_dense(0).task()], ids=str)
def test_both_halves_of_a_picture_are_drawn(task, tmp_path):
    draw_task(make_task(task), tmp_path / "task.png")
    pixels = matplotlib.image.imread(tmp_path / "task.png")[60:, :, :3]
    assert all(np.ptp(half, axis=2).max() > 0.3 for half in np.split(pixels, 2, axis=1))


def test_names_stay_text_in_pictures(tmp_path):
    draw_machine(make_task("NMRDP-Lock-v0").machine, tmp_path / "m.svg", [r"$\nonsense{$", "<b>"])
    assert "<b>" not in (tmp_path / "m.svg").read_text()

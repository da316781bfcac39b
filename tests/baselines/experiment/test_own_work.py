"""Users' own loops and envs."""

import random
import runpy
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np
import pytest

from gym_nmrdp import InputError, NMRDPVectorEnv, RewardMachine, make_task, solve
from gym_nmrdp.evaluation import uniform_value
from gym_nmrdp.wrappers import AttachMachine, RevealAutomatonState
from nmrdp_agents import Uniform
from nmrdp_baselines import RecordRun, load_results, run

if TYPE_CHECKING:
    from nmrdp_agents.protocol import Setting

SEQUENCE = "NMRDP-Sequence-v0"
TASK = make_task(SEQUENCE)
UNIFORM_GAP = solve(TASK).value - uniform_value(TASK)
MODES = gym.vector.AutoresetMode


def uniform(observations):
    return np.full((len(observations), 4), 0.25)


def play(env, episodes):
    env.action_space.seed(0)
    for episode in range(episodes):
        env.reset(seed=episode)
        while not env.step(env.action_space.sample())[2]:
            pass
    env.close()


@pytest.mark.slow
@pytest.mark.parametrize("declared", [True, False])
def test_a_loop_becomes_a_run_beside_the_built_in_ones(nmrdp, tmp_path, declared):
    env = RecordRun(RevealAutomatonState(gym.make(SEQUENCE)), tmp_path, agent="mine")
    env.playing(uniform if declared else None)
    play(env, 200)
    nmrdp("compare", SEQUENCE, "--agents", "ucbvi", "--episodes", 200, "--seeds", 1, "--jobs", 1, "--out", tmp_path)
    runs = load_results(tmp_path).set_index("agent")
    mine = runs["result"]["mine"]
    assert runs["task"].nunique() == 1
    assert (mine.estimator, mine.told) == ("exact" if declared else "sampled", ("machine's state",))
    assert mine.regret.mean() == pytest.approx(UNIFORM_GAP, rel=1e-9 if declared else 0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make_vec(SEQUENCE, 3),
        lambda: NMRDPVectorEnv(TASK, 3, autoreset_mode=MODES.SAME_STEP),
        lambda: gym.make_vec(SEQUENCE, 3, vectorization_mode="sync"),
        lambda: gym.make_vec(SEQUENCE, 3, "sync", vector_kwargs={"autoreset_mode": MODES.SAME_STEP}),
        lambda: gym.make_vec(SEQUENCE, 3, vectorization_mode="async"),
    ],
)
def test_a_vector_env_is_one_run(tmp_path, make):
    envs = RecordRun(make(), tmp_path, agent="mine")
    envs.playing(uniform)
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(4, size=(130, 3)):
        envs.step(actions)
    envs.close()
    [result] = load_results(tmp_path)["result"]
    assert (result.estimator, result.told) == ("exact", ())
    assert result.regret == pytest.approx([UNIFORM_GAP] * 12)


def test_a_policy_that_was_not_played_is_refused(tmp_path):
    env = RecordRun(gym.make(SEQUENCE), tmp_path, agent="mine")
    env.playing(lambda states: np.zeros(len(states), dtype=int))
    with pytest.raises(InputError, match="gives no chance"):
        play(env, 1)
    env.close()


@pytest.mark.slow
def test_the_single_file_ppo_learns_with_exact_regret(tmp_path):
    runpy.run_path(str(Path(__file__).parents[3] / "examples/ppo.py"))["train"](tmp_path, 400)
    [result] = load_results(tmp_path)["result"]
    assert (result.estimator, len(result.regret)) == ("exact", 400)
    assert result.final_gap < 0.3 * UNIFORM_GAP


def small_sequence(horizon=12):
    return make_task(SEQUENCE, sequence="ab", horizon=horizon)


def cart_pole():
    return gym.make("CartPole-v1", max_episode_steps=20)


def test_annotations_may_name_what_only_a_type_checker_imports():
    class Mine(Uniform):
        def __init__(self, setting: Setting):
            super().__init__(setting)

    def factory(_: Setting | None = None):
        return small_sequence()

    def label(before, action, after, info: Setting):
        return info == {}

    assert run(Mine, factory, 2).total == run("uniform", small_sequence(), 2).total
    env = AttachMachine(gym.make("CartPole-v1"), RewardMachine([[0, 0]], [[0, 7]]), label)
    env.reset(seed=0)
    assert env.step(0)[1] == 7


def test_a_factory_of_a_task_gets_exact_regret():
    by_path = run("ucbvi", f"{__name__}:small_sequence", 50)
    assert by_path.regret.tolist() == run("ucbvi", small_sequence(), 50).regret.tolist()


@pytest.mark.slow
def test_a_factory_of_any_env_gets_returns_and_no_regret():
    result = run("ppo", cart_pole, 30)
    assert result.estimator == "returns"
    assert result.earned.tolist() == result.steps.tolist()
    assert np.isnan(result.regret).all()
    with pytest.raises(InputError, match="ucbvi"):
        run("ucbvi", cart_pole, 30)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["psrl", "ppo"])
def test_a_run_leaves_the_global_random_state_alone(agent):
    import torch

    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = state()
    run(agent, SEQUENCE, 8)
    assert state() == before

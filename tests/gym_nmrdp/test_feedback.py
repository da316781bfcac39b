"""What is shown of episodes that are cut short from outside, compared or discounted."""

import copy
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit

from gym_nmrdp import NMRDP, InputError, NMRDPVectorEnv, RewardMachine, TaskWarning, read_log
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.wrappers import RecordEpisodes, RecordRegret

PAYS_ONE = NMRDP([[[1], [1]]], [1], [[0, 1]], RewardMachine([[0, 0]], [[0, 1]]), horizon=6)


def make(feedback="trajectory", **arguments):
    return gym.make("NMRDP-Custom-v0", task=PAYS_ONE, feedback=feedback, **arguments)


class CutsAtOnce(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, _, info = self.env.step(action)
        return observation, reward, terminated, True, info


@pytest.mark.parametrize("feedback", ["step", "trajectory"])
@pytest.mark.parametrize("order", ["make", "inside", "outside"])
def test_the_total_so_far_is_shown_logged_and_scored(feedback, order, tmp_path):
    def recorded(env):
        return RecordRegret(RecordEpisodes(env, tmp_path / "log.csv"))

    env = {
        "make": lambda: recorded(make(feedback, max_episode_steps=3)),
        "inside": lambda: recorded(TimeLimit(make(feedback), 3)),
        "outside": lambda: TimeLimit(recorded(make(feedback)), 3),
    }[order]()
    for _ in range(2):
        env.reset()
        steps = [env.step(1) for _ in range(3)]
        assert [step[1] for step in steps] == ([1, 1, 1] if feedback == "step" else [0, 0, 3])
        assert steps[-1][4]["regret"] == 3
    assert read_log(tmp_path / "log.csv").scores.tolist() == [3, 3]


def test_a_copy_in_mid_episode_keeps_its_limit():
    env = make(max_episode_steps=2)
    env.reset()
    env.step(1)
    assert [copy.deepcopy(env).step(1)[1], env.step(0)[1]] == [2, 1]


def test_any_other_cut_is_named(tmp_path):
    env = RecordEpisodes(CutsAtOnce(make()), tmp_path / "log.csv")
    env.reset()
    with pytest.raises(InputError, match="CutsAtOnce.*before its total was shown"):
        env.step(1)
    with pytest.warns(TaskWarning, match="totals were never shown"):
        for _ in range(25):
            env.env.reset()
            env.env.step(1)


def test_recorded_regret_is_of_the_actions_that_the_task_got():
    env = RecordRegret(gym.wrappers.TransformAction(make(), lambda action: 1 - action, None))
    env.reset()
    assert [env.step(1)[4] for _ in range(6)][-1]["regret"] == 6


def test_returns_that_cancel_to_zero_are_tied():
    teller, rng = Teller(Feedback("preference")), np.random.default_rng(0)
    verdicts = [teller.episode(np.array(x), rng)[0] for x in ([0.0, 0, 0], [0.1, 0.2, -0.3]) * 200]
    assert abs(np.mean(verdicts[1::2])) < 0.25


def test_seeding_every_episode_of_a_preference_env_warns():
    env = make("preference")

    def play():
        for seed in range(25):
            env.reset(seed=seed)
            for _ in range(6):
                env.step(1)

    with pytest.warns(TaskWarning, match="Seed only the first"):
        play()


@pytest.mark.parametrize("maker", [gym.make, partial(gym.make_vec, num_envs=2), partial(NMRDPVectorEnv, num_envs=2)])
def test_only_plain_sums_are_logged_in_silence(maker, tmp_path):
    env = partial(maker, "NMRDP-Sequence-v0")
    with pytest.raises(InputError, match="preference is no score"):
        RecordEpisodes(env(feedback="preference"), tmp_path / "log.csv")
    with pytest.warns(TaskWarning, match="discounted"):
        RecordEpisodes(env(feedback="trajectory", discount=0.9), tmp_path / "log.csv")

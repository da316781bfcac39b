"""A machine on envs that are not ours."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env

from gym_nmrdp import InputError, RewardMachine, compile_ltlf
from gym_nmrdp.wrappers import AttachMachine, ObserveLabels

PARITY = RewardMachine([[0, 1], [1, 0]], [[0, 1], [0, 10]], [0, 100])


def leaning_right(before, action, after):
    return after[2] > 0


def episode(env, seed):
    env.action_space.seed(seed)
    env.reset(seed=seed)
    steps = [env.step(env.action_space.sample())]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(env.action_space.sample()))
    return steps


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
@pytest.mark.parametrize("feedback", ["step", "trajectory"])
def test_the_world_is_untouched_and_the_machine_pays(name, feedback):
    plain = episode(gym.make(name), 3)
    wrapped = episode(AttachMachine(gym.make(name), PARITY, leaning_right, feedback=feedback, keep_reward=True), 3)
    assert [(x[0].tolist(), *x[2:4]) for x in plain] == [(x[0].tolist(), *x[2:4]) for x in wrapped]
    word = [int(step[0][2] > 0) for step in plain]
    assert [step[4]["label"] for step in wrapped] == word
    assert sum(x[1] for x in wrapped) == pytest.approx(PARITY.total(word) + sum(x[1] for x in plain))
    assert any(x[1] for x in wrapped[:-1]) == (feedback == "step")


def test_revealing_and_labels_by_name():
    alphabet = ["", "moved"]
    machine = compile_ltlf("F moved", alphabet, pay="first")
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    env = AttachMachine(lake, machine, lambda s, a, t: {"moved"} if s != t else set(), alphabet=alphabet, reveal=True)
    env.reset(seed=0)
    assert [env.step(action)[:2] for action in (0, 2, 2)] == [(0, 0), (3, 1), (5, 0)]


def test_continuous_envs_can_show_the_machine_and_the_last_labels():
    env = ObserveLabels(AttachMachine(gym.make("CartPole-v1"), PARITY, lambda s, a, t: a, reveal=True, noise=1), k=2)
    check_env(env)
    env.reset(seed=0)
    env.step(1)
    assert env.step(0)[0][4:].tolist() == [0, 1, 0, 1, 1, 0]
    assert np.array_equal(*([step[1] for step in episode(env, 1)] for _ in range(2)))


def test_a_label_out_of_range_is_refused():
    with pytest.raises(InputError, match="the label must be an integer from 0 to 1, not 2"):
        episode(AttachMachine(gym.make("CartPole-v1"), PARITY, lambda s, a, t: 2), 0)


class Counter(gym.Env):
    """x goes up by 1 each step, in an array that is reused."""

    action_space = gym.spaces.Discrete(1)
    observation_space = gym.spaces.Dict(x=gym.spaces.Tuple([gym.spaces.Box(0, 9, (1,))]))

    def reset(self, seed=None, options=None):
        self.shown = {"x": (np.zeros(1, "f"),)}
        return self.shown, {}

    def step(self, action):
        self.shown["x"][0][0] += 1
        return self.shown, 0, False, False, {}


def test_the_labeller_sees_the_observation_as_it_was():
    env = AttachMachine(Counter(), RewardMachine([[0, 0]], [[0, 1]]), lambda b, a, n: n["x"][0][0] > b["x"][0][0])
    env.reset()
    assert [env.step(0)[1] for _ in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("feedback", ["step", "trajectory"])
def test_a_time_limit_outside_pays_like_one_inside(feedback):
    def attach(env):
        return AttachMachine(env, PARITY, lambda *_: 1, feedback=feedback)

    inside, outside = attach(gym.wrappers.TimeLimit(Counter(), 3)), gym.wrappers.TimeLimit(attach(Counter()), 3)
    assert [sum(step[1] for step in episode(env, 0)) for env in (inside, outside)] == [112, 112]

"""`exact_regret` against stepping the real wrappers through every history."""

import copy
import tracemalloc
import zlib

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.vector.utils import batch_space, iterate
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_nmrdp import InputError, exact_regret, make_task, solve
from gym_nmrdp.wrappers import ObserveLabels, ObserveTime, RecordRegret, RevealAutomatonState
from oracles import random_dense, seeds


def as_dict(env):
    return wrappers.TransformObservation(env, lambda x: {"x": x}, spaces.Dict(x=env.observation_space))


def coarse(env):
    return wrappers.TransformObservation(env, lambda x: x % 2, spaces.Discrete(2))


def rescaled(env):
    return wrappers.RescaleObservation(ObserveTime(env), np.float32(-3), np.float32(3))


FIRST = st.lists(st.sampled_from([RevealAutomatonState, coarse]), max_size=2)
THEN = st.lists(
    st.sampled_from([ObserveTime, ObserveLabels, wrappers.FlattenObservation, as_dict, rescaled, RecordRegret]),
    max_size=3,
)


def chance_of_one(env, observation):
    """A policy that depends on every bit of what it sees."""
    return zlib.crc32(np.asarray(spaces.flatten(env.observation_space, observation), "f").tobytes()) / 2**32


class Fixed:
    """Stands in for the env's generator, to choose an outcome."""

    def __init__(self, uniform):
        self.uniform = uniform

    def random(self):
        return self.uniform


def branches(env, chances):
    chances = chances[chances > 0]
    for chance, middle in zip(chances, chances.cumsum() - chances / 2, strict=True):
        branch = copy.deepcopy(env)
        branch.unwrapped.np_random = Fixed(middle)
        yield chance, branch


def value_by_stepping(env, dense, observation):
    one, total = chance_of_one(env, observation), 0.0
    for action, weight in enumerate([1 - one, one]):
        for chance, branch in branches(env, dense.transitions[env.unwrapped.state, action]):
            seen, reward, done, *_ = branch.step(action)
            total += weight * chance * (reward + (0 if done else value_by_stepping(branch, dense, seen)))
    return total


@settings(max_examples=30)
@given(seeds, FIRST, THEN)
def test_any_chain_of_wrappers(seed, first, then):
    dense = random_dense(seed, H=2 + seed % 2)
    env = gym.make("NMRDP-Custom-v0", task=dense.task()).unwrapped
    for wrap in first + then:
        env = wrap(env)

    def act(batch):
        ones = np.array([chance_of_one(env, x) for x in iterate(batch_space(env.observation_space), batch)])
        return np.column_stack([1 - ones, ones])

    value = sum(p * value_by_stepping(start, dense, start.reset()[0]) for p, start in branches(env, dense.initial))
    assert exact_regret(env, act) == pytest.approx(solve(dense.task()).value - value, abs=1e-9)


def test_actions_in_place_of_probabilities():
    env = ObserveTime(RevealAutomatonState(gym.make("NMRDP-Sequence-v0", max_episode_steps=30)))
    best = solve(env.unwrapped.task).policy.probabilities.argmax(axis=3).reshape(30, -1)
    assert exact_regret(env, lambda x: best[np.rint(30 - 30 * x[:, -1]).astype(int), x[:, :-1].argmax(axis=1)]) < 1e-12


class Subclass(ObserveTime):
    def step(self, action):
        return super().step(0)


def noisy(env):
    rng = np.random.default_rng(0)
    return wrappers.TransformObservation(env, lambda x: x if rng.random() < 0.9 else 0, None)


def peeking(env):
    return wrappers.TransformObservation(env, lambda x: env.unwrapped.machine_state, None)


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda env: wrappers.StickyAction(env, 0.2), "StickyAction"),
        (lambda env: wrappers.TransformAction(env, lambda a: 3 - a, None), "TransformAction"),
        (lambda env: wrappers.NormalizeObservation(ObserveTime(env)), "NormalizeObservation"),
        (lambda env: wrappers.FrameStackObservation(env, 2), "FrameStackObservation"),
        (lambda env: wrappers.TimeLimit(env, 29), "TimeLimit of 29"),
        (Subclass, "Subclass"),
        (noisy, "TransformObservation"),
        (peeking, "TransformObservation"),
    ],
)
def test_what_cannot_be_computed_is_refused_by_name(wrap, message):
    with pytest.raises(InputError, match=message):
        exact_regret(wrap(gym.make("NMRDP-Sequence-v0")), lambda x: np.zeros(len(x)))


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda x: np.random.default_rng().integers(4, size=len(x)), "it samples"),
        (lambda x: np.ones((len(x), 4)), "sums to 4"),
        (lambda x: np.ones((len(x), 3)) / 3, "for probabilities"),
        (lambda x: np.full(len(x), 4), "from 0 to 3"),
    ],
)
def test_a_bad_policy_is_named(act, message):
    with pytest.raises(InputError, match=message):
        exact_regret(ObserveTime(gym.make("NMRDP-Sequence-v0")), act)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*no policy can ever be paid")
def test_memory_is_not_quadratic_in_the_states():
    env = wrappers.FlattenObservation(
        gym.make("NMRDP-Custom-v0", task=make_task("NMRDP-Sequence-v0", size=120, horizon=130))
    )
    tracemalloc.start()
    assert exact_regret(env, lambda x: x.argmax(axis=1) % 4) == 0
    assert tracemalloc.get_traced_memory()[1] < 14_400**2 * 8 / 5
    tracemalloc.stop()

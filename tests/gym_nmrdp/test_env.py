import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from gym_nmrdp import InputError, solve
from gym_nmrdp.wrappers import ObserveLabels, ObserveTime, RecordRegret, RevealAutomatonState
from gym_nmrdp.wrappers.observations import History
from oracles import random_dense


def rewards_of(env, seed):
    env.reset(seed=seed)
    return np.array([env.step(h % 2)[1] for h in range(env.unwrapped.task.horizon)])


def test_rewards_follow_the_definition():
    dense = random_dense(5)
    env = gym.make("NMRDP-Custom-v0", task=dense.task())
    state, history, total = env.reset(seed=0)[0], [], 0
    for action in (0, 1, 1, 0):
        after, reward, _, _, info = env.step(action)
        assert info == {"label": dense.label(state, action, after)}
        history.append((state, action, after))
        state, total = after, total + reward
    assert total == pytest.approx(dense.total(history))


@pytest.mark.parametrize(("feedback", "spread"), [("step", [0.5] * 3), ("trajectory", [0, 0, 0.5])])
def test_noise_is_on_each_number_shown(feedback, spread):
    env = gym.make("NMRDP-Sequence-v0", horizon=3, feedback=feedback, noise=0.5)
    assert np.std([rewards_of(env, seed) for seed in range(1500)], axis=0) == pytest.approx(spread, rel=0.08)


@pytest.mark.parametrize("action", [4, -1, 1.0, "up", None, True, np.array([1])])
def test_an_illegal_action_is_refused(action):
    env = gym.make("NMRDP-Sequence-v0").unwrapped
    env.reset()
    with pytest.raises(InputError, match="illegal action"):
        env.step(action)


def test_a_step_after_the_end_is_refused():
    env = gym.make("NMRDP-Sequence-v0", horizon=2)
    rewards_of(env, 0)
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(0)


@pytest.mark.parametrize(
    ("options", "message"), [({"feedback": "trajectry"}, "Did you mean 'trajectory'"), ({"noise": -1}, "noise")]
)
def test_bad_env_options(options, message):
    with pytest.raises(InputError, match=message):
        gym.make("NMRDP-Sequence-v0", **options)


def test_observations_along_a_known_route():
    revealed = RevealAutomatonState(gym.make("NMRDP-Sequence-v0", slip=0.0, horizon=4))
    labels = ObserveLabels(revealed, k=2)
    env = ObserveTime(labels)
    assert np.flatnonzero(env.reset(seed=0)[0]).tolist() == [4 * 3, 37]
    env.step(0)
    observation = env.step(3)[0]  # now in corner a: state 0, machine state 1, after labels 0 and 1
    assert np.flatnonzero(observation).tolist() == [1, 27 + 0, 32 + 1, 37]
    assert observation[-1] == 0.5
    history = History(np.array([2]), np.array([1]), np.array([[0, 1]]))
    in_bulk = env.encode(labels.encode(revealed.encode(np.array([0]), history), history), history)
    assert in_bulk.tolist() == [observation.tolist()]


def test_recorded_regret_is_unbiased_and_zero_for_the_optimum():
    env, rng = RecordRegret(gym.make("NMRDP-Sequence-v0", feedback="trajectory")), np.random.default_rng(0)
    inner, best = env.unwrapped, solve(env.unwrapped.task).policy.probabilities.argmax(axis=3)

    def regret(seed, choose):
        env.reset(seed=seed)
        return [env.step(choose())[4] for _ in range(30)][-1]["regret"]

    assert regret(0, lambda: best[inner.time, inner.state, inner.machine_state]) == pytest.approx(0, abs=1e-12)
    samples = [regret(seed, lambda: rng.integers(4)) for seed in range(600)]
    assert abs(np.mean(samples) - (2.435402834280 - 0.112518865762)) < 4 * np.std(samples) / np.sqrt(600)


def test_importing_loads_no_heavy_library():
    code = "import sys, gym_nmrdp, nmrdp_baselines; print({'torch', 'pandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

import gymnasium as gym
import numpy as np
import pytest

from gym_nmrdp import InputError, RewardMachine, make_task
from nmrdp_baselines import run
from nmrdp_baselines.deep import LearnedReward, RewardModel, fit_reward_model
from oracles import share_lost

pytestmark = pytest.mark.slow

KINDS = ["markov", "embedding", "instance", "skip"]
KEY_THEN_DOOR = RewardMachine([[0, 1, 0], [1, 1, 0]], [[0, 0, 0], [0, 0, 100]])


def scored(count, seed):
    rng = np.random.default_rng(seed)
    words = [rng.integers(3, size=rng.integers(1, 10)) for _ in range(count)]
    return words, np.array([KEY_THEN_DOOR.total(word) for word in words])


@pytest.mark.parametrize("kind", KINDS)
def test_only_models_with_memory_fit_a_reward_that_needs_it(kind):
    model, (words, scores) = fit_reward_model(*scored(600, 0), kind, updates=800), scored(200, 1)
    unexplained = np.mean((model.predict(words) - scores) ** 2) / scores.var()
    assert unexplained > 0.2 if kind == "markov" else unexplained < 0.02
    assert [model.rewards(word).sum() for word in words] == pytest.approx(model.predict(words), abs=1e-3)
    if kind == "skip":
        assert model.rewards([2, 1, 0, 2, 2]) == pytest.approx([0, 0, 0, 100, 0], abs=15)


def test_real_valued_observations():
    episodes = 50 + 10 * np.random.default_rng(0).normal(size=(700, 6, 2))
    scores = episodes[:, :, 0].max(axis=1)
    model = fit_reward_model(episodes[:600], scores[:600], updates=600)
    assert np.mean((model.predict(episodes[600:]) - scores[600:]) ** 2) < 0.05 * scores.var()


@pytest.mark.parametrize("kind", KINDS)
def test_the_wrapper_pays_and_shows_what_a_saved_model_gives(kind, tmp_path):
    fitted = fit_reward_model(*scored(50, 0), kind, updates=20)
    fitted.save(tmp_path / "model.npz")
    env = LearnedReward(gym.make("NMRDP-Lock-v0", letters=3), RewardModel.load(tmp_path / "model.npz"))
    for word in ([1, 0, 2, 2, 1], [2, 2, 0, 1, 2]):
        assert not env.reset()[0][1:].any()
        observations, rewards, *_ = zip(*map(env.step, word), strict=True)
        assert rewards == pytest.approx(fitted.rewards(word), abs=1e-3)
        assert np.array(observations)[:, 1:] == pytest.approx(fitted.hidden_states(word), abs=1e-5)
        assert all(map(env.observation_space.contains, observations))


def test_the_wrapper_on_a_continuous_env():
    model = fit_reward_model(np.random.default_rng(0).normal(size=(20, 3, 4)), np.arange(20), updates=5)
    env = LearnedReward(gym.make("CartPole-v1"), model, lambda before, action, after, info: after)
    env.reset(seed=0)
    observations, rewards, *_ = zip(*map(env.step, [0, 1, 1]), strict=True)
    assert rewards == pytest.approx(model.rewards(np.array(observations)[:, :4]), abs=1e-4)


def test_bad_input(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'skip'"):
        fit_reward_model([[0]], [1], "skipp")
    with pytest.raises(InputError, match="a return for each"):
        fit_reward_model([[0], [1]], [1])
    with pytest.raises(InputError, match=r"episodes\[1\]"):
        fit_reward_model([[0.5], [np.nan]], [1, 2])
    np.savez(tmp_path / "pickled.npz", record=np.array([{}], dtype=object))
    with pytest.raises(InputError, match="cannot load .*pickle"):
        RewardModel.load(tmp_path / "pickled.npz")


def test_mil_dqn_learns_from_totals():
    task = make_task("NMRDP-Sequence-v0", size=2, sequence="ab", horizon=8)
    result = run("mil-dqn", task, 400, feedback="trajectory", updates=150)
    assert (result.regret.shape, result.estimator) == ((400,), "sampled")
    assert result.regret[:150].mean() == pytest.approx(result.optimal_value - result.uniform_value, rel=0.05)
    assert share_lost(result) < 0.3

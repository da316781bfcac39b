"""Episodes that end once nothing can change, and discounts, on every kind of env."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import TimeLimit

from gym_nmrdp import NMRDP, InputError, NMRDPVectorEnv, Policy, RewardMachine, evaluate, exact_regret, solve
from gym_nmrdp.env import NMRDPEnv
from gym_nmrdp.wrappers import AttachMachine, RecordRegret
from oracles import random_dense


def ending_task(seed, discount):
    """The machine's last state absorbs, and pays a constant and a `final`. A constant base reward goes on as well."""
    dense = random_dense(seed, H=9, discount=discount)
    dense.next_state[2], dense.reward[2], dense.next_state[:2, dense.labels.flat[0]] = 2, 0.7, 2
    return dense.task(base=np.full((3, 2), -0.2))


def episodes(env, discount):
    """The return and the length of each, with the same actions whatever the lengths."""
    env.reset(seed=3)
    for actions in np.random.default_rng(0).integers(2, size=(30, 9)):
        rewards = []
        for action in actions:
            _, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            if terminated or truncated:
                break
        yield np.dot(rewards, discount ** np.arange(len(rewards))), len(rewards)
        env.reset()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("discount", [1, 0.8])
@pytest.mark.parametrize(("feedback", "noise", "limit"), [("step", 0, 9), ("trajectory", 0.3, 9), ("step", 0, 6)])
def test_stopping_changes_no_return_seed_for_seed(seed, discount, feedback, noise, limit):
    task, weight = ending_task(seed, discount), discount if feedback == "step" else 1
    envs = (TimeLimit(NMRDPEnv(task, feedback, noise, stop_at_terminal=stop), limit) for stop in (False, True))
    whole, stopped = (np.array(list(episodes(env, weight))) for env in envs)
    assert stopped[:, 0] == pytest.approx(whole[:, 0], abs=1e-12)
    assert stopped[:, 1].mean() < whole[:, 1].mean() == limit


def test_an_episode_goes_on_while_a_base_reward_can_change():
    task = NMRDP(np.ones((1, 2, 1)), [1], [0], RewardMachine([[0]], [[0]]), 9, [[0, 1]])
    assert {length for _, length in episodes(NMRDPEnv(task, stop_at_terminal=True), 1)} == {9}


@pytest.mark.parametrize("mode", AutoresetMode)
def test_vector_envs_stop_one_by_one_and_keep_the_value(mode):
    task, rng = ending_task(1, 0.8), np.random.default_rng(0)
    envs = NMRDPVectorEnv(task, 3000, "trajectory", autoreset_mode=mode, stop_at_terminal=True)
    envs.reset(seed=0)
    returns, counts, sometimes = np.zeros((2, 3000)), np.zeros(3000, dtype=int), False
    for _ in range(20):
        _, rewards, ended, _, _ = envs.step(rng.integers(2, size=3000))
        assert not rewards[~ended].any()
        kept = np.flatnonzero(ended & (counts < 2))
        returns[counts[kept], kept] = rewards[kept]
        counts, sometimes = counts + ended, sometimes or 0 < ended.sum() < 3000
        if mode == AutoresetMode.DISABLED and ended.any():
            envs.reset(options={"reset_mask": ended})
    assert sometimes and counts.min() >= 2
    value = evaluate(task, Policy.uniform(9, 3, 2, 3))
    assert returns.mean(axis=1) == pytest.approx([value] * 2, abs=4 * returns.std() / np.sqrt(3000))


def test_regret_is_the_same_exact_or_sampled():
    task, rng = ending_task(2, 0.8), np.random.default_rng(0)
    env, samples = RecordRegret(NMRDPEnv(task, stop_at_terminal=True)), []
    regret = solve(task).value - evaluate(task, Policy.uniform(9, 3, 2, 3))
    assert exact_regret(env, lambda states: np.full((len(states), 2), 0.5)) == pytest.approx(regret, abs=1e-9)
    for seed in range(3000):
        env.reset(seed=seed)
        while not (step := env.step(rng.integers(2)))[2]:
            pass
        samples.append(step[4]["regret"])
    assert np.mean(samples) == pytest.approx(regret, abs=4 * np.std(samples) / np.sqrt(3000))


@pytest.mark.parametrize("pay", ["first", "end"])
def test_an_attached_machine_stops_where_it_has_no_more_to_pay(pay):
    def made(**options):
        lake = gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=9)
        return AttachMachine(
            lake, "F b", lambda s, a, t: {"b"} if t == 2 else set(), propositions=["b"], pay=pay, **options
        )

    for stop, length in ((True, 2), (False, 9)):
        env, rewards, over = made(stop_at_terminal=stop), [], False
        env.reset(seed=0)
        while not over:
            _, reward, terminated, truncated, _ = env.step(2)
            rewards, over = [*rewards, reward], terminated or truncated
        assert (sum(rewards), len(rewards)) == (1, length)
    with pytest.raises(InputError, match="keep_reward"):
        made(stop_at_terminal=True, keep_reward=True)

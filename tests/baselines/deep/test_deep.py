from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize

from gym_nmrdp import InputError, make_task, solve
from gym_nmrdp.wrappers import ObserveLabels, ObserveTime, RecordRegret, RevealAutomatonState
from nmrdp_baselines import run
from nmrdp_baselines.deep import RegretCallback, SB3Agent, score_model
from nmrdp_baselines.deep.lstm import LstmPolicy
from oracles import random_dense, share_lost

pytestmark = pytest.mark.slow

torch.set_num_threads(1)
TASK = random_dense(2).task()
MODELS = {
    "dqn": lambda env: DQN("MlpPolicy", env, train_freq=(1, "episode"), learning_starts=10, seed=0),
    "ppo": lambda env: PPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=2, seed=0),
    "recurrent": lambda env: RecurrentPPO(
        "MlpLstmPolicy", env, n_steps=8, batch_size=8, n_epochs=2, seed=0, policy_kwargs={"lstm_hidden_size": 8}
    ),
}


def custom():
    return gym.make("NMRDP-Custom-v0", task=TASK)


def trained(name, env, steps=40, callback=None):
    model = MODELS[name](env)
    model.set_logger(Logger(None, []))
    return model.learn(steps, callback=callback)


@pytest.mark.parametrize("name", MODELS)
def test_the_plain_env_trains_and_measuring_changes_nothing(name):
    def weights(callback):
        model = trained(name, gym.make("NMRDP-Sequence-v0", horizon=4), callback=callback)
        return [tensor.tolist() for tensor in model.policy.parameters()]

    callback = RegretCallback(gym.make("NMRDP-Sequence-v0", horizon=4))
    assert weights(None) == weights(callback)
    assert (len(callback.regret), callback.estimator) == (10, "sampled" if name == "recurrent" else "exact")


@pytest.mark.parametrize("name", MODELS)
def test_a_score_agrees_with_returns_from_predict(name):
    env = ObserveTime(ObserveLabels(RevealAutomatonState(custom()), k=2))
    model, returns = trained(name, env), []
    with torch.no_grad():  # large weights make the policy depend strongly on all that it sees
        for tensor in model.policy.parameters():
            tensor.normal_()
    model.exploration_rate = 0.3 * (name == "dqn")
    for seed in range(1200):
        observation, hidden, total = env.reset(seed=seed)[0], None, 0
        for _ in range(4):
            action, hidden = model.predict(observation, hidden)
            observation, reward, *_ = env.step(action)
            total += reward
        returns.append(total)
    score = score_model(model, env, rollouts=4000)
    error = np.hypot(np.std(returns) / np.sqrt(len(returns)), score.stderr)
    assert abs(solve(TASK).value - np.mean(returns) - score.regret) < 4 * error
    assert (score.stderr > 0) == (name == "recurrent")


def test_dqns_training_regret_includes_its_exploration():
    sampled = []

    class Sampler(BaseCallback):
        def _on_step(self):
            sampled.extend(info["regret"] for info in self.locals["infos"] if "regret" in info)
            return True

    def wrapped():
        return ObserveTime(RevealAutomatonState(RecordRegret(custom())))

    callback = RegretCallback(wrapped())
    model = DQN("MlpPolicy", wrapped(), 3e-3, train_freq=(1, "episode"), exploration_fraction=1.0, seed=0)
    model.set_logger(Logger(None, []))
    model.learn(3200, callback=[callback, Sampler()])
    errors = np.array(sampled) - callback.regret
    assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(800) < 0.2 * callback.regret.mean()


def test_what_cannot_be_scored_exactly_is_refused():
    with pytest.raises(InputError, match="train_freq"):
        DQN("MlpPolicy", custom(), train_freq=3).learn(10, callback=RegretCallback(custom()))
    with pytest.raises(InputError, match="wrap the env as it was"):
        score_model(MODELS["ppo"](custom()), ObserveTime(custom()))


def in_order():
    return ObserveTime(ObserveLabels(custom()))


def swapped():
    return ObserveLabels(ObserveTime(custom()))


def sticky():
    return gym.wrappers.StickyAction(in_order(), 0.5)


@pytest.mark.parametrize(
    ("training", "message"),
    [
        (lambda: VecNormalize(DummyVecEnv([in_order])), "VecNormalize"),
        (lambda: VecMonitor(VecFrameStack(DummyVecEnv([in_order]), 1)), "VecFrameStack"),
        (swapped, "in the same order"),
        (sticky, "StickyAction"),
        (lambda: gym.wrappers.TimeLimit(in_order(), 2), "TimeLimit"),
        (lambda: SubprocVecEnv([swapped], "fork"), "in the same order"),
    ],
)
def test_a_model_is_scored_only_on_what_it_trained_on(training, message):
    model = trained("ppo", training(), 8)
    with pytest.raises(InputError, match=message):
        score_model(model, in_order())
    with pytest.raises(InputError, match=message):
        model.learn(8, callback=RegretCallback(in_order()))
    model.env.close()


def test_a_loaded_model_still_shows_that_it_was_normalised(tmp_path):
    trained("ppo", VecNormalize(DummyVecEnv([in_order])), 8).save(tmp_path / "model")
    with pytest.raises(InputError, match="VecNormalize"):
        score_model(PPO.load(tmp_path / "model"), in_order())


@pytest.mark.parametrize(
    "training",
    [
        lambda: VecMonitor(DummyVecEnv([in_order])),
        lambda: VecNormalize(DummyVecEnv([in_order]), norm_obs=False),
        lambda: SubprocVecEnv([in_order], "fork"),
    ],
)
def test_what_changes_nothing_is_accepted(training):
    callback, plain = RegretCallback(in_order()), RegretCallback(in_order())
    trained("ppo", training(), 8, callback).env.close()
    trained("ppo", in_order(), 8, plain)
    assert callback.regret.tolist() == plain.regret.tolist()


def test_what_a_deep_agent_is_told_comes_from_its_class():
    assert run("nmrdp_baselines.deep.dqn:RevealedDQN", TASK, 2).told == ("machine's state",)
    assert run("nmrdp_baselines.deep.dqn:DQN", TASK, 2).told == ()


@pytest.mark.parametrize(
    ("agent", "feedback"),
    [("dqn-revealed", "step"), ("ppo-revealed", "trajectory"), ("recurrent-ppo", "step"), ("ppo", "step")],
)
def test_deep_agents_learn(agent, feedback):
    result = run(agent, make_task("NMRDP-Sequence-v0", size=2, sequence="ab", horizon=8), 403, feedback=feedback)
    assert result.regret.shape == (403,)
    assert share_lost(result) < 0.4


def test_the_callback_refuses_another_task_than_the_models():
    model = PPO("MlpPolicy", gym.make("NMRDP-Sequence-v0", sequence="ab"), n_steps=30, batch_size=30)
    with pytest.raises(InputError, match="another task"):
        model.learn(30, callback=RegretCallback(gym.make("NMRDP-Sequence-v0")))


def test_a_users_algorithm_learns_as_an_agent():
    def mine(setting, learning_rate=0.01):
        algorithm = partial(PPO, "MlpPolicy", learning_rate=learning_rate, n_steps=2, batch_size=16)
        return SB3Agent(setting, algorithm, labels=1, envs=8)

    result = run(mine, make_task("NMRDP-Lock-v0", length=2), 160)
    assert (len(result.regret), result.estimator, result.told) == (160, "exact", ())
    assert result.final_gap < 0.1 < result.regret[0]


@pytest.mark.parametrize("starts", [[1, 0, 0, 0, 0, 0], [1, 0, 0, 1, 0, 0], [0, 1, 0, 1, 0, 1]])
def test_our_lstm_policy_computes_what_the_original_does(starts):
    torch.manual_seed(0)
    inputs = torch.randn(6, 4), tuple(torch.randn(2, 1, 2, 5)), torch.tensor(starts).float(), torch.nn.LSTM(4, 5)
    torch.testing.assert_close(
        LstmPolicy._process_sequence(*inputs), RecurrentActorCriticPolicy._process_sequence(*inputs)
    )

"""What the deep baselines share: their env, their seeding and their measurement."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from gym_nmrdp import NMRDP, checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.env import NMRDPEnv
from gym_nmrdp.wrappers import ObserveTime
from gym_nmrdp.wrappers.base import Env
from nmrdp_agents import Setting
from nmrdp_baselines.deep.callback import RegretCallback

Measured = tuple[Floats, Floats, str]  # regret [K], its standard error [K], and the estimator


def discount(gamma: float | None, setting: Setting, per_step: float) -> float:
    """By default a total is not discounted, since it always arrives on the last step."""
    if gamma is None:
        return per_step if setting.feedback == "step" else 1.0
    return checks.number("gamma", gamma, 0, 1)


def scaled_env(task: NMRDP, setting: Setting) -> Env:
    """Rewards in spans from the centre, as the tabular agents use them, so one setting serves all scales."""
    env = NMRDPEnv(task, setting.feedback, setting.noise)

    def scale(reward: Any) -> float:
        if setting.feedback == "step":
            return setting.scaled_reward(float(reward))
        return setting.scaled_total(reward) if env.time == task.horizon else 0.0

    return gym.wrappers.TransformReward(env, scale)


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and results must not depend on their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def train(
    algorithm: Callable[..., BaseAlgorithm],
    task: NMRDP,
    setting: Setting,
    rng: np.random.Generator,
    memory: Callable[[Env], Env] | None,
    envs: int = 1,
    callbacks: Sequence[BaseCallback] = (),
) -> tuple[BaseAlgorithm, Measured]:
    """Train `algorithm(env=, seed=, device=)` on the state, the time, and what the wrapper `memory` adds."""

    def make_env() -> Env:
        env = scaled_env(task, setting)
        return ObserveTime(memory(env) if memory else env)

    seed, scoring_seed = rng.integers(2**31, size=2).tolist()
    callback = RegretCallback(make_env(), seed=scoring_seed)
    with one_thread():
        model = algorithm(env=DummyVecEnv([make_env] * envs), seed=seed, device="cpu")
        model.set_logger(Logger(None, []))
        model.learn(setting.episodes * task.horizon, callback=[callback, *callbacks])
    return model, (
        callback.regret[: setting.episodes],
        callback.stderr[: setting.episodes],
        callback.estimator,
    )

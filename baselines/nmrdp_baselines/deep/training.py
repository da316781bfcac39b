"""What the deep baselines share: their env, their seeding and their measurement."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from gym_nmrdp.env import TaskEnv
from gym_nmrdp.wrappers import ObserveTime
from gym_nmrdp.wrappers.base import Env, inner_env
from nmrdp_agents.protocol import Setting
from nmrdp_baselines.deep.callback import PolicyReporter
from nmrdp_baselines.experiment.training import EnvMaker


class ScaledRewards(gym.RewardWrapper[Any, Any]):
    """Rewards in spans from the centre, as the tabular agents use them, so one setting serves all scales."""

    def __init__(self, env: Env, setting: Setting, per_step: bool) -> None:
        super().__init__(env)
        self._inner, self._setting, self._per_step = inner_env(env, TaskEnv, "ScaledRewards"), setting, per_step

    def reward(self, reward: Any) -> float:
        if self._per_step:
            return self._setting.scaled_reward(float(reward))
        return self._setting.scaled_total(reward) if self._inner.time == self._inner.horizon else 0.0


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
    make_env: EnvMaker,
    setting: Setting,
    memory: Callable[[Env], Env] | None,
    envs: int = 1,
    callbacks: Sequence[BaseCallback] = (),
    reads: str = "either",
) -> BaseAlgorithm:
    """Train `algorithm(env=, seed=, device=)` on the state, the time, and what the wrapper `memory` adds."""

    def wrapped() -> Env:
        env = ScaledRewards(make_env(), setting, per_step=setting.feedback == "step" and reads != "totals")
        return ObserveTime(memory(env) if memory else env)

    seed, scoring_seed = make_env.rng.integers(2**31, size=2).tolist()
    reporter = PolicyReporter(setting.horizon, partial(make_env.played, rng=np.random.default_rng(scoring_seed)))
    with one_thread():
        model = algorithm(env=DummyVecEnv([wrapped] * envs), seed=seed, device="cpu")
        model.set_logger(Logger(None, []))
        return model.learn(setting.episodes * setting.horizon, callback=[reporter, *callbacks])

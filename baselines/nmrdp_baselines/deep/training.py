"""What the deep baselines share: their env, their seeding and their measurement."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from gymnasium.wrappers import FilterObservation, FlattenObservation, TransformObservation
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from gym_nmrdp.env import TaskEnv
from gym_nmrdp.wrappers import ObserveTime
from gym_nmrdp.wrappers.base import Env, inner_env
from nmrdp_agents.protocol import DoesNotFit, Setting
from nmrdp_baselines.deep.callback import PolicyReporter
from nmrdp_baselines.experiment.training import EnvMaker

NUMERIC = (spaces.Box, spaces.Discrete, spaces.MultiBinary, spaces.MultiDiscrete, spaces.Tuple, spaces.Dict)


class ScaledRewards(gym.RewardWrapper[Any, Any]):
    """Rewards in spans from the centre, as the tabular agents use them, so one setting serves all scales."""

    def __init__(self, env: Env, setting: Setting, per_step: bool) -> None:
        super().__init__(env)
        self._inner, self._setting, self._per_step = inner_env(env, TaskEnv, "ScaledRewards"), setting, per_step

    def reward(self, reward: Any) -> float:
        setting, inner = self._setting, self._inner
        if setting.feedback == "preference":
            return float(reward)
        if not setting.tabular:  # episodes differ in length there, so a shift would change which is best
            return float(reward) / setting.span
        if self._per_step:
            return setting.scaled_total(reward, inner.time - 1) if inner.over else setting.scaled_reward(float(reward))
        return setting.scaled_total(reward) if inner.over else 0.0


class UntilFinished(BaseCallback):
    """Where episodes differ in length, the budget paces the model's schedules and ends its training."""

    def __init__(self, make_env: EnvMaker) -> None:
        super().__init__()
        self._make_env = make_env

    def _on_step(self) -> bool:
        if progress := self._make_env.progress:
            self.model._total_timesteps = int(self.num_timesteps / min(progress, 1))
        return progress < 1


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
        env: Env = ScaledRewards(make_env(), setting, per_step=setting.feedback == "step" and reads != "totals")
        env = env if setting.n_states else as_vector(env)
        return ObserveTime(memory(env) if memory else env)

    seed, scoring_seed = make_env.rng.integers(2**31, size=2).tolist()
    reporter = PolicyReporter(setting.horizon, partial(make_env.played, rng=np.random.default_rng(scoring_seed)))
    steps = sys.maxsize if setting.stop_at_terminal else setting.episodes * setting.horizon
    with one_thread(), torch.random.fork_rng(devices=[]):
        model = algorithm(env=DummyVecEnv([wrapped] * envs), seed=seed, device="cpu")
        model.set_logger(Logger(None, []))
        return model.learn(steps, [UntilFinished(make_env) if setting.stop_at_terminal else reporter, *callbacks])


def as_vector(env: Env) -> Env:
    """Flattens observations, less any part that is not numbers. Bytes, as in images, are brought into [0, 1]."""
    space = env.observation_space
    if isinstance(space, gym.spaces.Dict):
        env = FilterObservation(env, [key for key, part in space.items() if isinstance(part, NUMERIC)])
    if not isinstance(env.observation_space, NUMERIC):
        raise DoesNotFit(f"a network cannot read observations in {space}")
    env = FlattenObservation(env)
    flat: Any = env.observation_space
    scale = np.where((flat.low == 0) & (flat.high == 255), 1 / 255, 1).astype(np.float32)
    return TransformObservation(env, lambda x: x * scale, gym.spaces.Box(flat.low * scale, flat.high * scale))

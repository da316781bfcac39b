"""Stable-Baselines3's PPO, updated after each round of whole episodes."""

from collections.abc import Callable
from functools import partial

import numpy as np
import stable_baselines3
from stable_baselines3.common.base_class import BaseAlgorithm

from gym_nmrdp import NMRDP, checks
from gym_nmrdp.wrappers import RevealAutomatonState
from gym_nmrdp.wrappers.base import Env
from nmrdp_agents import Setting
from nmrdp_baselines.deep.training import Measured, discount, train


class PPO:
    """A round is one episode in each of `envs` envs, and then `epochs` gradient steps on all of it."""

    def __init__(
        self,
        setting: Setting,
        *,
        learning_rate: float = 2e-3,
        gamma: float | None = None,
        entropy: float = 0.003,
        epochs: int = 8,
        envs: int = 8,
    ) -> None:
        self._setting, self._envs = setting, checks.integer("envs", envs, 2, 1024)
        self._arguments = {
            "learning_rate": checks.number("learning_rate", learning_rate, 0, 1, strict=True),
            "gamma": discount(gamma, setting, 0.97),
            "ent_coef": checks.number("entropy", entropy, 0),
            "n_epochs": checks.integer("epochs", epochs, 1),
            "n_steps": setting.horizon,
            "batch_size": envs * setting.horizon,
        }

    def _algorithm(self) -> Callable[..., BaseAlgorithm]:
        return partial(stable_baselines3.PPO, "MlpPolicy")

    def _memory(self, env: Env) -> Env:
        return env

    def train(self, task: NMRDP, rng: np.random.Generator) -> Measured:
        algorithm = partial(self._algorithm(), **self._arguments)
        self.model, measured = train(algorithm, task, self._setting, rng, self._memory, self._envs)
        return measured


class RevealedPPO(PPO):
    def _memory(self, env: Env) -> Env:
        return RevealAutomatonState(env)

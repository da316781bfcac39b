"""Stable-Baselines3's DQN, updated between episodes so that each episode's regret is exact."""

from functools import partial
from typing import ClassVar

import numpy as np
import stable_baselines3

from gym_nmrdp import NMRDP, checks
from gym_nmrdp.wrappers import RevealAutomatonState
from nmrdp_agents import Setting
from nmrdp_baselines.deep.training import Measured, discount, train

WARM_UP_EPISODES = 20
TARGET_EPISODES = 10
MAX_BUFFER = 100_000


class DQN:
    """Epsilon falls from 1 to `final_epsilon` over the first `exploration` share of the episodes."""

    revealed: ClassVar[bool] = False

    def __init__(
        self,
        setting: Setting,
        *,
        learning_rate: float = 1e-3,
        gamma: float | None = None,
        batch_size: int = 128,
        gradient_steps: int = 4,
        exploration: float = 0.15,
        final_epsilon: float = 0.02,
    ) -> None:
        self._setting = setting
        self.algorithm = partial(
            stable_baselines3.DQN,
            "MlpPolicy",
            learning_rate=checks.number("learning_rate", learning_rate, 0, 1, strict=True),
            gamma=discount(gamma, setting, 0.95),
            batch_size=checks.integer("batch_size", batch_size, 1, MAX_BUFFER),
            gradient_steps=checks.integer("gradient_steps", gradient_steps, 1),
            exploration_fraction=checks.number("exploration", exploration, 1e-9, 1),
            exploration_final_eps=checks.number("final_epsilon", final_epsilon, 0, 1),
            buffer_size=min(setting.episodes * setting.horizon, MAX_BUFFER),
            learning_starts=WARM_UP_EPISODES * setting.horizon,
            target_update_interval=TARGET_EPISODES * setting.horizon,
            train_freq=(1, "episode"),
        )

    def train(self, task: NMRDP, rng: np.random.Generator) -> Measured:
        memory = RevealAutomatonState if self.revealed else None
        self.model, measured = train(self.algorithm, task, self._setting, rng, memory)
        return measured


class RevealedDQN(DQN):
    revealed = True

"""Stable-Baselines3's DQN, updated between episodes so that each episode's regret is exact."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

lazy import stable_baselines3

from gym_nmrdp import checks
from gym_nmrdp.wrappers import RevealAutomatonState
from gym_nmrdp.wrappers.base import Env
from nmrdp_agents.protocol import DoesNotFit, Setting
from nmrdp_baselines.deep.options import discount
from nmrdp_baselines.experiment.training import EnvMaker
from nmrdp_baselines.extras import require
lazy from nmrdp_baselines.deep.training import train

WARM_UP_EPISODES = 20
TARGET_EPISODES = 10
MAX_BUFFER = 100_000


@dataclass(eq=False)
class DQN:
    """Epsilon falls from 1 to `final_epsilon` over the first `exploration` share of the episodes."""

    setting: Setting
    _: KW_ONLY
    learning_rate: float = 1e-3
    gamma: float | None = None
    batch_size: int = 128
    gradient_steps: int = 4
    exploration: float = 0.15
    final_epsilon: float = 0.02

    def __post_init__(self) -> None:
        require("deep", "dqn")
        if not self.setting.n_actions:
            raise DoesNotFit("dqn needs Discrete actions")
        H = self.setting.horizon
        self._arguments: dict[str, Any] = {
            "learning_rate": checks.number("learning_rate", self.learning_rate, 0, 1, strict=True),
            "gamma": discount(self.gamma, self.setting, 0.95),
            "batch_size": checks.integer("batch_size", self.batch_size, 1, MAX_BUFFER),
            "gradient_steps": checks.integer("gradient_steps", self.gradient_steps, 1),
            "exploration_fraction": checks.number("exploration", self.exploration, 1e-9, 1),
            "exploration_final_eps": checks.number("final_epsilon", self.final_epsilon, 0, 1),
            "buffer_size": min(self.setting.episodes * H, MAX_BUFFER),
            "learning_starts": WARM_UP_EPISODES * H,
            "target_update_interval": TARGET_EPISODES * H,
            "train_freq": (1, "episode"),
        }

    def algorithm(self) -> Callable[..., Any]:
        return partial(stable_baselines3.DQN, "MlpPolicy", **self._arguments)

    def _memory(self, env: Env) -> Env:
        return env

    def train(self, make_env: EnvMaker) -> None:
        self.model = train(self.algorithm(), make_env, self.setting, self._memory)


@dataclass(eq=False)
class RevealedDQN(DQN):
    n_machine_states: int

    def _memory(self, env: Env) -> Env:
        return RevealAutomatonState(env)

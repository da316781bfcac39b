"""Stable-Baselines3's PPO and sb3-contrib's RecurrentPPO, updated after each round of whole episodes."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

lazy import sb3_contrib
lazy import stable_baselines3

from gym_nmrdp import checks
from gym_nmrdp.wrappers import ObserveLabels, RevealAutomatonState
from gym_nmrdp.wrappers.base import Env
from nmrdp_agents.protocol import Setting
from nmrdp_baselines.deep.options import discount
from nmrdp_baselines.experiment.training import EnvMaker
from nmrdp_baselines.extras import require
lazy from nmrdp_baselines.deep.lstm import LstmPolicy
lazy from nmrdp_baselines.deep.training import train

LSTM_SIZE = 32


@dataclass(eq=False)
class PPO:
    """A round is one episode in each of `envs` envs, and then `epochs` gradient steps on all of it."""

    setting: Setting
    _: KW_ONLY
    learning_rate: float = 2e-3
    gamma: float | None = None
    entropy: float = 0.003
    epochs: int = 8
    envs: int = 8

    def __post_init__(self) -> None:
        require("deep", "ppo")
        self._arguments: dict[str, Any] = {
            "learning_rate": checks.number("learning_rate", self.learning_rate, 0, 1, strict=True),
            "gamma": discount(self.gamma, self.setting, 0.97),
            "ent_coef": checks.number("entropy", self.entropy, 0),
            "n_epochs": checks.integer("epochs", self.epochs, 1),
            "n_steps": self.setting.horizon,
            "batch_size": checks.integer("envs", self.envs, 2, 1024) * self.setting.horizon,
        }

    def _algorithm(self) -> Callable[..., Any]:
        return partial(stable_baselines3.PPO, "MlpPolicy")

    def _memory(self, env: Env) -> Env:
        return env

    def train(self, make_env: EnvMaker) -> None:
        self.model = train(
            partial(self._algorithm(), **self._arguments), make_env, self.setting, self._memory, self.envs
        )


@dataclass(eq=False)
class RevealedPPO(PPO):
    n_machine_states: int

    def _memory(self, env: Env) -> Env:
        return RevealAutomatonState(env)


@dataclass(eq=False, kw_only=True)
class RecurrentPPO(PPO):
    """It is shown each step's label, as the tabular agents are."""

    learning_rate: float = 5e-3

    def _algorithm(self) -> Callable[..., Any]:
        return partial(sb3_contrib.RecurrentPPO, LstmPolicy, policy_kwargs={"lstm_hidden_size": LSTM_SIZE})

    def _memory(self, env: Env) -> Env:
        return ObserveLabels(env)

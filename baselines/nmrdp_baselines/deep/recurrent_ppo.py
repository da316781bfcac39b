"""sb3-contrib's RecurrentPPO. It is shown each step's label, as the tabular agents are."""

from collections.abc import Callable
from functools import partial

import sb3_contrib
from stable_baselines3.common.base_class import BaseAlgorithm

from gym_nmrdp.wrappers import ObserveLabels
from gym_nmrdp.wrappers.base import Env
from nmrdp_agents import Setting
from nmrdp_baselines.deep.ppo import PPO

LSTM_SIZE = 32


class RecurrentPPO(PPO):
    def __init__(
        self,
        setting: Setting,
        *,
        learning_rate: float = 5e-3,
        gamma: float | None = None,
        entropy: float = 0.003,
        epochs: int = 8,
        envs: int = 8,
    ) -> None:
        super().__init__(setting, learning_rate=learning_rate, gamma=gamma, entropy=entropy, epochs=epochs, envs=envs)

    def _algorithm(self) -> Callable[..., BaseAlgorithm]:
        return partial(sb3_contrib.RecurrentPPO, "MlpLstmPolicy", policy_kwargs={"lstm_hidden_size": LSTM_SIZE})

    def _memory(self, env: Env) -> Env:
        return ObserveLabels(env)

"""A user's Stable-Baselines3 algorithm as an agent."""

from collections.abc import Callable
from functools import partial

from stable_baselines3.common.base_class import BaseAlgorithm

from gym_nmrdp import checks
from gym_nmrdp.wrappers.observations import MAX_WINDOW, ObserveLabels
from nmrdp_agents import Setting
from nmrdp_baselines.deep.training import train
from nmrdp_baselines.experiment.training import EnvMaker


class SB3Agent:
    """Trains `algorithm(env=, seed=, device=)` on `envs` envs, with rewards scaled as for the built-in agents.

    The model sees the state, the time and the last `labels` labels.
    """

    def __init__(
        self, setting: Setting, algorithm: Callable[..., BaseAlgorithm], *, labels: int = 0, envs: int = 1
    ) -> None:
        self._setting, self._algorithm, self._envs = setting, algorithm, checks.integer("envs", envs, 1, 1024)
        self._memory = partial(ObserveLabels, k=labels) if checks.integer("labels", labels, 0, MAX_WINDOW) else None

    def train(self, make_env: EnvMaker) -> None:
        self.model = train(self._algorithm, make_env, self._setting, self._memory, self._envs)

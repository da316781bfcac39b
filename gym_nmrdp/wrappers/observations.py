"""Wrappers that add to the observation: the machine's state, the time, or the latest labels."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.env import TaskEnv
from gym_nmrdp.wrappers.base import Env, Step, Wrapper, inner_env

MAX_WINDOW = 1000


class History(NamedTuple):
    """What N episodes hold besides their state: steps taken [N], machine states [N], the latest
    labels [N, k], newest last, with -1 before the first step, and any reward model's hidden states."""

    times: Ints
    machine_states: Ints
    labels: Ints
    hidden: Any = None


class HistoryObserver(Wrapper, ABC):
    """A wrapper whose observations can be computed in bulk, which is how a network's policy is scored."""

    @abstractmethod
    def encode(self, observations: NDArray[Any], history: History) -> NDArray[Any]:
        """This wrapper's N observations, from those of the env that it wraps."""

    @abstractmethod
    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        """One observation. `info` is None after a reset."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._observe(observation, None), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._observe(observation, info), reward, terminated, truncated, info


class RecurrentObserver(HistoryObserver):
    """An observer with a real-valued memory. A policy that sees it has too many pasts for exact regret."""

    reads_only_labels: bool

    @abstractmethod
    def advance(self, memory: Any, labels: Ints) -> Any:
        """The memory of N episodes after one more label each."""

    @abstractmethod
    def start(self, count: int) -> Any:
        """The memory of `count` new episodes. `History` takes its attribute `hidden`."""


class RevealAutomatonState(HistoryObserver):
    """Observes `Discrete(S * U)` as `s * U + u`, which makes the task an ordinary MDP."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._inner = inner_env(env, TaskEnv, "RevealAutomatonState")
        if self._inner.n_machine_states is None:
            raise checks.InputError(
                "RevealAutomatonState would show more than this trainer is told. "
                "Give its constructor the parameter n_machine_states"
            )
        self._size = self._inner.n_machine_states
        if not isinstance(env.observation_space, gym.spaces.Discrete):
            raise checks.InputError(
                f"RevealAutomatonState needs Discrete observations, not {env.observation_space}: "
                "apply it before ObserveTime and ObserveLabels"
            )
        self.observation_space = gym.spaces.Discrete(
            int(env.observation_space.n) * self._size, start=int(env.observation_space.start) * self._size
        )

    def encode(self, observations: NDArray[Any], history: History) -> NDArray[Any]:
        return np.asarray(observations * self._size + history.machine_states)

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        return observation * self._size + self._inner.machine_state


class ObserveTime(HistoryObserver):
    """Observes a flat `Box`: the observation, one-hot if discrete, then the share of the episode left."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._inner = inner_env(env, TaskEnv, "ObserveTime")
        self.observation_space = extended_space(env.observation_space, 1)

    def encode(self, observations: NDArray[Any], history: History) -> NDArray[Any]:
        left = 1 - history.times / self._inner.horizon
        return extend_each(self.env.observation_space, observations, left[:, None])

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        left = 1 - self._inner.time / self._inner.horizon
        return extend(self.env.observation_space, observation, [left])


class ObserveLabels(HistoryObserver):
    """Observes a flat `Box`: the observation, then the last `k` labels, each one-hot, newest last.

    Slots from before the first step are all zero. Any env with `info["label"]` will do, given `n_labels`.
    """

    def __init__(self, env: Env, k: int = 1, n_labels: int | None = None) -> None:
        super().__init__(env, k=k, n_labels=n_labels)
        self.k = checks.integer("k", k, 1, MAX_WINDOW)
        if n_labels is None:
            if not env.has_wrapper_attr("n_labels"):
                raise checks.InputError(f"ObserveLabels needs n_labels, since {env} does not state it")
            n_labels = env.get_wrapper_attr("n_labels")
        self._codes = np.arange(checks.integer("n_labels", n_labels, 1))
        self._window = np.full(self.k, -1)
        self.observation_space = extended_space(env.observation_space, self.k * len(self._codes))

    def encode(self, observations: NDArray[Any], history: History) -> NDArray[Any]:
        shown = history.labels[:, -self.k :, None] == self._codes
        return extend_each(self.env.observation_space, observations, shown.reshape(len(shown), -1))

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        if info is None:
            self._window[:] = -1
        else:
            label = checks.integer('info["label"]', info.get("label"), 0, len(self._codes) - 1)
            self._window = np.append(self._window[1:], label)
        return extend(self.env.observation_space, observation, (self._window[:, None] == self._codes).ravel())


def extended_space(space: gym.Space[Any], extra: int, low: float = 0.0) -> gym.spaces.Box:
    """`space` flattened, followed by `extra` numbers from `low` to 1."""
    flat = gym.spaces.flatten_space(space)
    if not isinstance(flat, gym.spaces.Box):
        raise checks.InputError(f"observations in {space} cannot be flattened to a vector")
    lows = np.concatenate([flat.low, np.full(extra, low)], dtype=np.float32)
    return gym.spaces.Box(lows, np.concatenate([flat.high, np.ones(extra)], dtype=np.float32))


def extend(space: gym.Space[Any], observation: Any, extra: Any) -> NDArray[np.float32]:
    flat: Any = gym.spaces.flatten(space, observation)
    return np.concatenate([flat, extra], dtype=np.float32)


def extend_each(space: gym.Space[Any], observations: NDArray[Any], extra: NDArray[Any]) -> NDArray[Any]:
    if isinstance(space, gym.spaces.Discrete):
        observations = observations[:, None] == space.start + np.arange(space.n)
    elif isinstance(space, gym.spaces.Box):
        observations = np.asarray(observations, dtype=space.dtype).reshape(len(extra), -1)
    else:
        observations = np.array(
            [gym.spaces.flatten(space, x) for x in iterate(batch_space(space, len(extra)), observations)]
        )
    return np.concatenate([observations, extra], axis=1, dtype=np.float32)

"""Wrappers that add to the observation: the machine's state, the time, or the latest labels."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.env import TaskEnv
from gym_nmrdp.surroundings import chain_of
from gym_nmrdp.wrappers.attach import AttachMachine
from gym_nmrdp.wrappers.base import Env, Step, Wrapper, attribute, inner_env
from gym_nmrdp.wrappers.extension import Extension, Revealed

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
    def encode(self, observations: NDArray[Any], history: History) -> Any:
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
        self._revealed = None
        if not isinstance(self._inner.observation_space, gym.spaces.Discrete):
            self._revealed = Revealed(env.observation_space, self._size)
            self.observation_space = self._revealed.space
            return
        if not isinstance(env.observation_space, gym.spaces.Discrete):
            raise checks.InputError(
                f"RevealAutomatonState needs Discrete observations, not {env.observation_space}: "
                "apply it before ObserveTime and ObserveLabels"
            )
        self.observation_space = gym.spaces.Discrete(
            int(env.observation_space.n) * self._size, start=int(env.observation_space.start) * self._size
        )

    def encode(self, observations: NDArray[Any], history: History) -> Any:
        return np.asarray(observations * self._size + history.machine_states)

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        if self._revealed:
            return self._revealed.one(observation, self._inner.machine_state)
        return observation * self._size + self._inner.machine_state


class ObserveTime(HistoryObserver):
    """Observes a flat `Box`: the observation, one-hot if discrete, then the share of the episode left."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._inner = inner_env(env, TaskEnv, "ObserveTime")
        self._extension = Extension(env.observation_space, "time_left", 1)
        self.observation_space = self._extension.space

    def encode(self, observations: NDArray[Any], history: History) -> Any:
        left = 1 - history.times / self._inner.horizon
        return self._extension.each(observations, left[:, None])

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        return self._extension.one(observation, [max(1 - self._inner.time / self._inner.horizon, 0.0)])


class ObserveLabels(HistoryObserver):
    """Observes a flat `Box`: the observation, then the last `k` labels, each one-hot, newest last.

    Slots from before the first step are all zero. Any env with `info["label"]` will do, given `n_labels`.
    Where the env has `propositions`, a label is a flag for each. With `flatten=False` a `Dict` stays one and gets the
    key "labels", and an image goes whole under "observation". That is the default under a formula's `AttachMachine`,
    and for observations that cannot be flattened.
    """

    def __init__(self, env: Env, k: int = 1, n_labels: int | None = None, *, flatten: bool | None = None) -> None:
        super().__init__(env, k=k, n_labels=n_labels, flatten=flatten)
        self.k = checks.integer("k", k, 1, MAX_WINDOW)
        if n_labels is None:
            if not env.has_wrapper_attr("n_labels"):
                raise checks.InputError(f"ObserveLabels needs n_labels, since {env} does not state it")
            n_labels = env.get_wrapper_attr("n_labels")
        self._n_labels, names = checks.integer("n_labels", n_labels, 1), attribute(env, "propositions")
        self._flags = names is not None and self._n_labels == 2 ** len(names)
        self._codes = np.arange(len(names) if self._flags else self._n_labels)
        attached = [x.flatten for x in chain_of(env) if isinstance(x, AttachMachine)]
        self._window = np.full(self.k, -1)
        flatten = attached[0] if flatten is None and attached else flatten
        self._extension = Extension(env.observation_space, "labels", self.k * len(self._codes), flatten)
        self.observation_space = self._extension.space

    def encode(self, observations: NDArray[Any], history: History) -> Any:
        shown = self._encoded(history.labels[:, -self.k :, None])
        return self._extension.each(observations, shown.reshape(len(shown), -1))

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        if info is None:
            self._window[:] = -1
        else:
            label = checks.integer('info["label"]', info.get("label"), 0, self._n_labels - 1)
            self._window = np.append(self._window[1:], label)
        return self._extension.one(observation, self._encoded(self._window[:, None]).ravel())

    def _encoded(self, labels: Ints) -> Any:
        return (labels >= 0) * (labels >> self._codes & 1) if self._flags else labels == self._codes

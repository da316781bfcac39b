"""Observations with something added."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.vector.utils import batch_space, iterate

from gym_nmrdp import checks


class Extension:
    """Adds `size` numbers from `low` to 1 after the flattened observation, in one `Box`.

    With `flatten=False`, or by default where that is impossible, a `Dict` gets them under `key` instead. An image, or
    anything else that is not a vector, then goes whole under the key "observation".
    """

    def __init__(
        self, inner: gym.Space[Any], key: str, size: int, flatten: bool | None = None, low: float = 0.0
    ) -> None:
        self._inner, self._key, flat = inner, key, _flattened(inner)
        if flat is None and flatten:
            raise checks.InputError(f"observations in {inner} cannot be flattened to a vector")
        structured = isinstance(inner, Dict) or (isinstance(inner, Box) and len(inner.shape) > 1)
        self.space: gym.Space[Any]
        if flat is None or (structured and flatten is not None and not checks.flag("flatten", flatten)):
            parts = dict(inner.spaces) if isinstance(inner, Dict) else {"observation": inner}
            if key in parts:
                raise checks.InputError(f"the observations already have the key {key!r}")
            self.space = Dict(parts | {key: Box(low, 1.0, (size,))})
        else:
            lows = np.concatenate([flat.low, np.full(size, low)], dtype=np.float32)
            self.space = Box(lows, np.concatenate([flat.high, np.ones(size)], dtype=np.float32))

    def one(self, observation: Any, extra: Any) -> Any:
        if isinstance(self.space, Dict):
            parts = observation if isinstance(self._inner, Dict) else {"observation": observation}
            return {**parts, self._key: np.array(extra, dtype=np.float32)}
        flat: Any = gym.spaces.flatten(self._inner, observation)
        return np.concatenate([flat, extra], dtype=np.float32)

    def each(self, observations: Any, extra: Any) -> Any:
        """For a batch."""
        space, count = self._inner, len(extra)
        if isinstance(self.space, Dict):
            return self.one(observations, extra)
        if isinstance(space, Discrete):
            observations = observations[:, None] == space.start + np.arange(space.n)
        elif isinstance(space, Box):
            observations = np.asarray(observations, dtype=space.dtype).reshape(count, -1)
        else:
            observations = np.array(
                [gym.spaces.flatten(space, x) for x in iterate(batch_space(space, count), observations)]
            )
        return np.concatenate([observations, extra], axis=1, dtype=np.float32)


class Revealed:
    """Adds a machine's state: `Discrete` observations become `s * U + u`, and others are extended by it, one-hot."""

    def __init__(self, inner: gym.Space[Any], n_states: int, flatten: bool | None = None) -> None:
        self._codes, self._start = (
            np.arange(n_states),
            int(getattr(inner, "start", 0)) if isinstance(inner, Discrete) else 0,
        )
        self._extension = None if isinstance(inner, Discrete) else Extension(inner, "machine_state", n_states, flatten)
        self.space = self._extension.space if self._extension else Discrete(gym.spaces.flatdim(inner) * n_states)

    def one(self, observation: Any, state: int) -> Any:
        if self._extension:
            return self._extension.one(observation, self._codes == state)
        return int(observation - self._start) * len(self._codes) + state


def _flattened(space: gym.Space[Any]) -> Box | None:
    try:
        flat = gym.spaces.flatten_space(space)
    except NotImplementedError:  # another library's space, such as MiniGrid's missions
        return None
    return flat if isinstance(flat, Box) else None

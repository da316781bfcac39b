"""A regret curve for any RL library."""

from typing import Any

import numpy as np

from gym_nmrdp.planning import solve
from gym_nmrdp.wrappers.base import Env, Step, Wrapper, task_env


class RecordRegret(Wrapper):
    """Sets `info["regret"]` on the last step to the sum of V* - Q* over the episode's decisions.

    This is unbiased for the regret of any agent. It is far less noisy than the return for good policies,
    and noisier for policies that never score. Put wrappers that change actions outside this one.
    """

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._inner = task_env(env, "RecordRegret")
        self._solution = solve(self._inner.task)
        self._decisions = np.zeros((4, self._inner.task.horizon), dtype=np.int64)

    def step(self, action: Any) -> Step:
        inner = self._inner
        before = inner.time, inner.state, inner.machine_state
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._decisions[:, before[0]] = *before, action
        if inner.time == inner.task.horizon:
            info["regret"] = float(self._solution.gaps(*self._decisions).sum())
        return observation, reward, terminated, truncated, info

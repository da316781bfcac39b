"""A regret curve for any RL library."""

from typing import Any

import numpy as np

from gym_nmrdp.env import NMRDPEnv, Trace
from gym_nmrdp.planning import Solution, solve
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Recorder, Step, inner_env


class RecordRegret(Recorder):
    """Sets `info["regret"]` on the last step to the sum of V* - Q* over the episode's decisions.

    This is unbiased for the regret of any agent, under any other wrappers. It is far less noisy than the return for
    good policies, and noisier for policies that never score. An episode that is cut short loses what was left.
    """

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._inner = inner_env(env, NMRDPEnv, "RecordRegret")
        self._solution, self._around = solve(self._inner.task), Surroundings(self)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._around = Surroundings(self)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated or self._around.cut_this_step():
            info["regret"] = sampled_regret(self._solution, self._inner.trace())
        return observation, reward, terminated, truncated, info


def sampled_regret(solution: Solution, trace: Trace) -> float:
    steps = len(trace.decisions)
    states, machine_states, actions = np.array(trace.decisions).T.copy()
    gaps = solution.gaps(np.arange(steps), states, machine_states, actions)
    left = 0.0 if trace.whole else solution.task.discount**steps * solution.values[steps][trace.end]
    return float(gaps.sum() + left)

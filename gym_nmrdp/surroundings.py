"""The wrappers outside an env.

Gymnasium never tells an env what wraps it, yet a `TimeLimit` out there ends episodes whose total the env still
holds back. Every wrapper's `reset` calls the next one's, so during a reset they can be read off the call stack.
"""

import inspect
import weakref
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

Env = gym.Env[Any, Any]
HELPER_FRAMES = 4  # the most that may lie between one wrapper's reset and the next


class Surroundings:
    """The wrappers through which `env` is being reset at this moment."""

    def __init__(self, env: Env) -> None:
        self.limits: list[TimeLimit[Any, Any]] = []
        frame, patience = inspect.currentframe(), HELPER_FRAMES
        while frame is not None and patience >= 0:
            caller = frame.f_locals.get("self") if frame.f_code.co_name == "reset" else None
            if caller is not env and isinstance(caller, gym.Wrapper) and env in (chain := chain_of(caller)):
                self.limits += [x for x in chain[: chain.index(env)] if isinstance(x, TimeLimit)]
                env = caller
            frame, patience = frame.f_back, patience - 1 if caller is None else HELPER_FRAMES
        self._outermost: weakref.ref[Env] | None = weakref.ref(env)

    @property
    def outermost(self) -> Env | None:
        return self._outermost() if self._outermost else None

    @property
    def limit(self) -> float:
        """The most steps that the time limits allow."""
        return min(map(steps_allowed, self.limits), default=float("inf"))

    def cut_this_step(self) -> bool:
        """Whether a time limit will end the episode on the step that is under way."""
        return bool(self.limits) and any((x._elapsed_steps or 0) + 1 >= steps_allowed(x) for x in self.limits)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_outermost": None}


def chain_of(env: Env) -> list[Env]:
    """`env` and all that it wraps, outermost first."""
    chain = [env]
    while isinstance(env, gym.Wrapper):
        chain.append(env := env.env)
    return chain


def steps_allowed(limit: TimeLimit[Any, Any]) -> int:
    return int(limit._max_episode_steps)

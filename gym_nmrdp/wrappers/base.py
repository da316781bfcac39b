"""What the wrappers share."""

from typing import Any

import gymnasium as gym

from gym_nmrdp.checks import InputError
from gym_nmrdp.env import NMRDPEnv

Env = gym.Env[Any, Any]
Step = tuple[Any, Any, bool, bool, dict[str, Any]]


class Wrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """A wrapper that its env's spec can rebuild from `arguments`."""

    def __init__(self, env: Env, **arguments: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        gym.Wrapper.__init__(self, env)


def task_env(env: Env, user: str) -> NMRDPEnv:
    if not isinstance(env.unwrapped, NMRDPEnv):
        raise InputError(f"{user} needs one of the NMRDP envs, not {env.unwrapped}")
    return env.unwrapped

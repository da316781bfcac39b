"""What the wrappers share."""

from typing import Any, ClassVar

import gymnasium as gym

from gym_nmrdp.checks import InputError
from gym_nmrdp.env import TaskEnv
from gym_nmrdp.surroundings import Env

__all__ = ["Env", "Recorder", "Step", "Wrapper", "attribute", "inner_env"]

Step = tuple[Any, Any, bool, bool, dict[str, Any]]


class Wrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """A wrapper that its env's spec can rebuild from `arguments`."""

    def __init__(self, env: Env, **arguments: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        gym.Wrapper.__init__(self, env)


class Recorder(Wrapper):
    """A direct subclass promises to leave observations, actions and the length of an episode alone.

    Given a vector env, it makes the wrapper `for_vectors` in its own place, if it has one.
    """

    for_vectors: ClassVar[Any] = None

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        is_vector = isinstance(arguments[0] if arguments else keywords.get("env"), gym.vector.VectorEnv)
        return cls.for_vectors(*arguments, **keywords) if is_vector and cls.for_vectors else super().__new__(cls)


def inner_env[Inner: TaskEnv](env: Env, kind: type[Inner], user: str) -> Inner:
    if not isinstance(env.unwrapped, kind):
        raise InputError(f"{user} needs one of the NMRDP envs, not {env.unwrapped}")
    return env.unwrapped


def attribute(env: Env, name: str) -> Any:
    """Of the outermost layer that has it, or None."""
    return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else None

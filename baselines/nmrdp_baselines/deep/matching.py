"""Whether a Stable-Baselines3 model is scored on what it was trained on."""

from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv, VecCheckNan, VecEnv, VecEnvWrapper, VecMonitor, VecNormalize

from gym_nmrdp.checks import InputError
from gym_nmrdp.env import NMRDPEnv
from gym_nmrdp.scoring.view import INSTEAD, View
from gym_nmrdp.wrappers.base import Env, inner_env


def check_trained_alike(model: BaseAlgorithm, env: Env, *, same_task: bool = False) -> None:
    """Of a model that was loaded, or whose envs are closed, only the spaces and `VecNormalize` can be checked."""
    if (model.observation_space, model.action_space) != (env.observation_space, env.action_space):
        raise InputError(
            f"the model maps {model.observation_space} to {model.action_space}, but the env has "
            f"{env.observation_space} and {env.action_space}: wrap the env as it was in training"
        )
    if model.env is None:
        raw, seen = model._last_original_obs, model._last_obs
        if isinstance(raw, np.ndarray) and isinstance(seen, np.ndarray) and not np.array_equal(raw, seen):
            raise InputError(f"cannot score a model that was trained through VecNormalize. {INSTEAD}")
        return
    envs, wanted = bare_envs(model.env), _outlook(env)
    if isinstance(envs, DummyVecEnv):
        found = list(map(_outlook, envs.envs))
    elif model._last_obs is None or getattr(envs, "closed", False) or not envs.has_attr("examine"):
        found = []
    else:
        found = envs.env_method("examine", _outlook)
    for outlook in found:
        if isinstance(outlook, str):
            raise InputError(f"in the model's own env: {outlook}")
        if same_task and outlook[0] != wanted[0]:
            raise InputError("the model trains on another task than the callback's env has: make them alike")
        if outlook[1] != wanted[1]:
            raise InputError(
                f"the model's own env, {outlook[2]}, shows other observations than {env}: "
                "wrap the env as it was in training, in the same order"
            )


def bare_envs(envs: VecEnv) -> VecEnv:
    """Without the vector wrappers, all of which must leave observations and actions alone."""
    while isinstance(envs, VecEnvWrapper):
        only_rewards = type(envs) is VecNormalize and not envs.norm_obs
        if type(envs) not in (VecMonitor, VecCheckNan) and not only_rewards:
            raise InputError(
                f"cannot score a model through {type(envs).__name__}, whose effect is not modelled. {INSTEAD}"
            )
        envs = envs.venv
    return envs


def _outlook(env: Env) -> Any:
    """The task, the view and the name, or why there is no view. An error would kill a vector env's process."""
    try:
        task = inner_env(env, NMRDPEnv, "Scoring a model").task
        return task.fingerprint, View(env, task).signature(), str(env)
    except InputError as error:
        return str(error)

"""Any Gymnasium env as a task. Its optimum is not known, so a run on it records returns, and no regret."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TimeLimit

from gym_nmrdp import NMRDP, Feedback, RewardMachine, checks, make_task
from gym_nmrdp.feedback import Teller
from gym_nmrdp.formats.imports import imported, is_import_path
from gym_nmrdp.surroundings import Surroundings, chain_of, steps_allowed
from gym_nmrdp.tasks import TaskLike, call_factory
from gym_nmrdp.wrappers.base import Env, Step, attribute
from nmrdp_baselines.experiment import provenance
from nmrdp_baselines.experiment.options import described
from nmrdp_baselines.experiment.playing import Arena
from nmrdp_baselines.experiment.training import CountedEnv, EnvMaker

GUESSED_HORIZON = 200  # for an env that states no time limit; it only sets the pace of updates

Factory = Callable[..., Any]


def any_task(source: TaskLike | Factory, options: Mapping[str, Any]) -> NMRDP | ForeignTask:
    """`make_task`, where a factory or its import path may also make a Gymnasium env."""
    if not callable(source) and not is_import_path(source):
        return make_task(source, **options)
    made = call_factory(source, options)
    if isinstance(made, NMRDP):
        return made
    if not isinstance(made, gym.Env):
        raise checks.InputError(f"{source} must return an NMRDP or a Gymnasium env, not {type(made).__name__}")
    return ForeignTask(source, options, made)


class ForeignTask:
    """What can be read off one env of the factory's. Without `AttachMachine` it has one label and one machine state."""

    discount = 1.0

    def __init__(self, source: Any, options: Mapping[str, Any], env: Env) -> None:
        self.new_env: Callable[[], Env] = partial(call_factory, source, dict(options))
        self._source, self._options = source, options
        self.n_states, self.n_actions = _count(env.observation_space), _count(env.action_space)
        limits = [steps_allowed(x) for x in chain_of(env) if isinstance(x, TimeLimit)]
        limits += [x for name in ("horizon", "max_steps") if isinstance(x := attribute(env, name), int)]
        self.horizon = min(limits, default=GUESSED_HORIZON)
        self.n_labels, self.n_machine_states = attribute(env, "n_labels") or 1, attribute(env, "n_machine_states") or 1
        machine = attribute(env, "machine")
        self.machine = machine if isinstance(machine, RewardMachine) else None
        env.close()

    @property
    def fingerprint(self) -> str:
        code = provenance.code_fingerprint(imported(self._source, "task"), self._source)
        text = json.dumps([self._source, code, described(self._options)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


class ForeignEnv(CountedEnv):
    """An env of the factory's, with the run's feedback. Its `info` holds the label alone."""

    def __init__(self, task: ForeignTask, arena: Arena, maker: EnvMaker) -> None:
        self._env = env = task.new_env()
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self._seed: int | None = int(arena.noise_rng.integers(2**31))
        self.action_space.seed(int(arena.noise_rng.integers(2**63)))
        self.horizon, self.time, self.n_labels, self.over = task.horizon, 0, task.n_labels, True
        self.n_machine_states = task.n_machine_states if arena.shows_machine_state else None
        self._follows_machine = arena.shows_machine_state and task.n_machine_states > 1
        shown, self._rng = arena.terms.shown, arena.noise_rng.spawn(1)[0]
        self.teller = Teller(Feedback("trajectory", shown.noise) if shown.per_step and not arena.shows_steps else shown)
        self._maker, self.propositions, self._earned = maker, attribute(env, "propositions"), 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if self.time and not self.over:
            self._maker.log.add(np.nan, False, self.time, self._earned)
        observation, _ = self._env.reset(seed=self._seed if seed is None else seed, options=options)
        self.time, self.over, self._earned, self._seed, self.machine_state = 0, False, 0.0, None, 0
        self._around = Surroundings(self)
        self.teller.reset()
        return observation, {}

    def step(self, action: Any) -> Step:
        if self.over:
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        if self.time == 0:
            self._maker.admit_episode()
        observation, reward, terminated, truncated, info = self._env.step(action)
        self.time, self._earned = self.time + 1, self._earned + checks.number("the env's reward", float(reward))
        self.over = bool(terminated or truncated) or self._around.cut_this_step()
        if self._follows_machine:
            self.machine_state = self._env.get_wrapper_attr("machine_state")
        if self.over:
            self._maker.log.add(np.nan, False, self.time, self._earned)
        shown = self.teller.step(float(reward), self.over, self._rng)
        return observation, shown, terminated, truncated, {"label": info["label"] if self.n_labels > 1 else 0}

    def close(self) -> None:
        self._env.close()


def _count(space: gym.Space[Any]) -> int:
    return int(space.n) if isinstance(space, gym.spaces.Discrete) and space.start == 0 else 0

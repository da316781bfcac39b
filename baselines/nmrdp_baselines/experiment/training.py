"""The envs that a trainer is handed. They show what it is told and no more, and they count its episodes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.env import NMRDPEnv, TaskEnv
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.planning import Solution
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring import Act, Played
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Step
from nmrdp_agents.protocol import Setting, Trainer
from nmrdp_baselines.experiment.gauge import Gauge, RegretLog
from nmrdp_baselines.experiment.playing import Arena, Course

ROLLOUTS = 32  # for each episode of a policy that remembers


class BudgetSpent(BaseException):
    """Ends a trainer that cannot know how many episodes its steps will buy. No `except Exception` swallows it."""


def play_trainer(trainer: Trainer, new_env: Callable[[EnvMaker], CountedEnv], arena: Arena, setting: Setting) -> Course:
    maker = EnvMaker(new_env, arena, open_ended=setting.steps is not None and setting.stop_at_terminal)
    try:
        with suppress(BudgetSpent):
            trainer.train(maker)
    finally:
        maker.close()
    if not maker.finished:
        raise checks.InputError(
            f"{type(trainer).__name__} finished {len(maker.log):,} episodes, but setting.episodes is "
            f"{setting.episodes:,}"
        )
    return maker.log.course(arena.terms)


class EnvMaker:
    """The `make_env` of `train`. `rng` is the run's stream for seeding envs and libraries."""

    def __init__(self, new_env: Callable[[EnvMaker], CountedEnv], arena: Arena, open_ended: bool) -> None:
        self.log, self.rng = RegretLog(), arena.world_rng
        self._new_env, self._terms, self._open_ended = new_env, arena.terms, open_ended
        self._envs: list[Any] = []
        self._declared: Act | Policy | None = None

    def __call__(self) -> CountedEnv:
        self._envs.append(env := self._new_env(self))
        env.playing(self._declared)
        return env

    @property
    def progress(self) -> float:
        """The share of the budget that finished episodes have spent."""
        return self._terms.progress(len(self.log), self.log.total_steps)

    @property
    def finished(self) -> bool:
        return self.progress >= 1

    def playing(self, act: Act | Policy | None) -> None:
        """Declare the policy of every env's coming episodes. See `TrainingEnv.playing`."""
        self._declared = act
        for env in self._envs:
            env.playing(act)

    def played(self, policy: Played, rng: np.random.Generator) -> None:
        """For a library that steps all the envs together, wrapped alike: the policy of the episodes that just ended."""
        first = self._envs[0]
        self.log.revise_latest(first._gauge.scorer(first._outermost).estimate(policy, len(self._envs), ROLLOUTS, rng))

    def admit_episode(self) -> None:
        if self._open_ended and self.finished:
            raise BudgetSpent

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def __reduce__(self) -> NoReturn:
        _refuse_copy()


class CountedEnv(TaskEnv):
    def playing(self, act: Act | Policy | None) -> None:
        """Only a task has regret that a declared policy could make exact."""

    def __reduce__(self) -> NoReturn:
        _refuse_copy()


class TrainingEnv(CountedEnv):
    """`NMRDPEnv` without its task. An episode that is reset early counts, and loses what was left."""

    def __init__(self, solution: Solution, arena: Arena, maker: EnvMaker) -> None:
        task, terms = solution.task, arena.terms
        self._env = env = NMRDPEnv(task, terms.feedback, terms.noise, stop_at_terminal=terms.stop_at_terminal)
        env.reset(seed=int(arena.noise_rng.integers(2**63)))
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.action_space.seed(int(arena.noise_rng.integers(2**63)))
        self.horizon, self.time, self.n_labels, self.over = task.horizon, 0, task.n_labels, True
        self.n_machine_states = task.machine.n_states if arena.shows_machine_state else None
        sums_steps = terms.feedback == "step" and not arena.shows_steps
        self.teller = Teller(Feedback("trajectory"), task.discount) if sums_steps else env.teller
        self._gauge, self._around, self._admit = Gauge(solution, maker.log), Surroundings(self), maker.admit_episode

    def playing(self, act: Act | Policy | None) -> None:
        """The episodes that start from now on follow `act`, and get exact regret. None withdraws that.

        `act` is as for `exact_regret`, on the observations of the outermost wrapper. It is read anew for each episode.
        """
        self._gauge.declare(act)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if self.time and not self.over:
            self._gauge.end(self._outermost, {0: self._env.trace()})
        if self.teller is not self._env.teller:
            self.teller.reset()
        self.time, self.over, self._around = 0, False, Surroundings(self)
        state, info = self._env.reset(seed=seed)
        self._env.surroundings = self._around
        if self.n_machine_states is not None:
            self.machine_state = 0
        return state, info

    def step(self, action: int) -> Step:
        if self.over:
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        if self.time == 0:
            self._admit()
            self._gauge.begin(self._outermost)
        env = self._env
        state, reward, terminated, truncated, info = env.step(action)
        self.time, self.over = env.time, terminated or self._around.cut_this_step()
        if self.n_machine_states is not None:
            self.machine_state = env.machine_state
        if self.teller is not env.teller:
            reward = self.teller.step(reward, self.over, self.np_random)
        if self.over:
            self._gauge.end(self._outermost, {0: env.trace()})
        return state, reward, terminated, truncated, info

    @property
    def _outermost(self) -> Env:
        return self._around.outermost or self


def _refuse_copy() -> NoReturn:
    raise checks.InputError(
        "a trainer's envs cannot be copied or sent to another process, where their episodes would not be counted"
    )

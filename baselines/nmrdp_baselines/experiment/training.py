"""The envs that a trainer is handed. They show what it is told and no more, and they measure its regret."""

from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.env import NMRDPEnv, TaskEnv
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring import Act, Measured, Played
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Step
from nmrdp_agents.protocol import Trainer
from nmrdp_baselines.experiment.gauge import Gauge, RegretLog
from nmrdp_baselines.experiment.playing import Arena

ROLLOUTS = 32  # for each episode of a policy that remembers


def play_trainer(trainer: Trainer, arena: Arena) -> Measured:
    log = RegretLog()
    trainer.train(EnvMaker(arena, log))
    if len(log) < arena.episodes:
        raise checks.InputError(
            f"{type(trainer).__name__} finished {len(log):,} episodes, but setting.episodes is {arena.episodes:,}"
        )
    return log.first(arena.episodes)


class EnvMaker:
    """The `make_env` of `train`. `rng` is the run's stream for seeding envs and libraries."""

    def __init__(self, arena: Arena, log: RegretLog) -> None:
        self._arena, self._log, self.rng = arena, log, arena.world_rng
        self._envs: list[TrainingEnv] = []
        self._declared: Act | Policy | None = None

    def __call__(self) -> "TrainingEnv":
        self._envs.append(env := TrainingEnv(self._arena, self._log))
        env.playing(self._declared)
        return env

    def playing(self, act: Act | Policy | None) -> None:
        """Declare the policy of every env's coming episodes. See `TrainingEnv.playing`."""
        self._declared = act
        for env in self._envs:
            env.playing(act)

    def played(self, policy: Played, rng: np.random.Generator) -> None:
        """For a library that steps all the envs together, wrapped alike: the policy of the episodes that just ended."""
        first = self._envs[0]
        self._log.revise_latest(first._gauge.scorer(first._outermost).estimate(policy, len(self._envs), ROLLOUTS, rng))

    def __reduce__(self) -> NoReturn:
        _refuse_copy()


class TrainingEnv(TaskEnv):
    """`NMRDPEnv` without its task. An episode that is reset early counts, and loses what was left."""

    def __init__(self, arena: Arena, log: RegretLog) -> None:
        task, feedback = arena.solution.task, arena.feedback
        self._env = env = NMRDPEnv(task, feedback.kind, feedback.noise)
        env.reset(seed=int(arena.noise_rng.integers(2**63)))
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.action_space.seed(int(arena.noise_rng.integers(2**63)))
        self.horizon, self.time, self.n_labels, self._running = task.horizon, 0, task.n_labels, False
        self.n_machine_states = task.machine.n_states if arena.shows_machine_state else None
        self.teller = env.teller if arena.shows_steps or not feedback.per_step else Teller(Feedback("trajectory"))
        self._gauge, self._labels, self._around = Gauge(env, arena.solution, log), list[int](), Surroundings(self)

    def playing(self, act: Act | Policy | None) -> None:
        """The episodes that start from now on follow `act`, and get exact regret. None withdraws that.

        `act` is as for `exact_regret`, on the observations of the outermost wrapper. It is read anew for each episode.
        """
        if act is not None and not callable(act) and not isinstance(act, Policy):
            raise checks.InputError(f"playing takes a function of observations or a Policy, not {type(act).__name__}")
        self._gauge.declared = act

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._finish()
        if self.teller is not self._env.teller:
            self.teller.reset()
        self.time, self._running, self._around = 0, True, Surroundings(self)
        state, info = self._env.reset(seed=seed)
        self._env.surroundings = self._around
        self._show_machine_state()
        return state, info

    def step(self, action: int) -> Step:
        if not self._running:
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        if self.time == 0:
            self._gauge.begin(self._outermost)
        state, reward, terminated, truncated, info = self._env.step(action)
        self._labels.append(info["label"])
        self.time, over = self._env.time, terminated or self._around.cut_this_step()
        self._show_machine_state()
        if self.teller is not self._env.teller:
            reward = self.teller.step(reward, over, self.np_random)
        if over:
            self._finish()
            self._running = False
        return state, reward, terminated, truncated, info

    @property
    def _outermost(self) -> Env:
        return self._around.outermost or self

    def _show_machine_state(self) -> None:
        if self.n_machine_states is not None:
            self.machine_state = self._env.machine_state

    def _finish(self) -> None:
        if self._labels:
            labels, self._labels = self._labels, []
            self._gauge.end(self._outermost, labels)

    def __reduce__(self) -> NoReturn:
        _refuse_copy()


def _refuse_copy() -> NoReturn:
    raise checks.InputError(
        "a trainer's envs cannot be copied or sent to another process, where their episodes would not be counted"
    )

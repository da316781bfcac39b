"""A user's own training loop as a stored run."""

import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.wrappers import vector

from gym_nmrdp import NMRDPVectorEnv, Policy, checks, solve
from gym_nmrdp.env import NMRDPEnv
from gym_nmrdp.evaluation import uniform_value
from gym_nmrdp.formats.files import PathLike
from gym_nmrdp.scoring import Act
from gym_nmrdp.surroundings import Surroundings, chain_of
from gym_nmrdp.wrappers import RevealAutomatonState
from gym_nmrdp.wrappers.base import Env, Recorder, Step, inner_env
from nmrdp_baselines.experiment import knowledge, provenance, store
from nmrdp_baselines.experiment.gauge import Gauge, RegretLog
from nmrdp_baselines.experiment.jobs import Case, NamedTask
from nmrdp_baselines.experiment.options import described
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.terms import Terms

ENV_ARGUMENTS = ("task", "feedback", "noise", "render_mode", "stop_at_terminal", "num_envs", "autoreset_mode")
HARMLESS = (
    vector.RecordEpisodeStatistics,
    vector.DictInfoToList,
    vector.NormalizeReward,
    gym.vector.VectorRewardWrapper,
)


class Recording:
    """The episodes so far of the envs that `env` stands for, and where they will be stored."""

    def __init__(
        self,
        env: Env,
        folder: PathLike,
        agent: str,
        seed: int = 0,
        *,
        episodes: int | None = None,
        steps: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        if not isinstance(agent, str) or not agent.strip():
            raise checks.InputError(f"agent must be a name, not {agent!r}")
        inner, self._budget = inner_env(env, NMRDPEnv, "RecordRun"), (episodes, steps)
        self._terms = partial(
            Terms, feedback=inner.feedback, noise=inner.noise, stop_at_terminal=inner.stop_at_terminal
        )
        self._terms(episodes=episodes, steps=steps)
        given = inner.spec.kwargs if inner.spec else {}
        source = "a task" if given.get("task") is inner.task else str(given.get("task", "a task"))
        task = NamedTask.of(inner.task, source, {key: given[key] for key in given if key not in ENV_ARGUMENTS})
        code = provenance.code_fingerprint(sys.modules["__main__"])
        self._case = partial(Case, task, f"recorded {agent}", code, agent, described(options or {}))
        self._folder, self._seed, self._solution = Path(folder), checks.integer("seed", seed, 0), solve(inner.task)
        self._log, self._lock, self._started, self._reveals = RegretLog(), ExitStack(), 0.0, False
        self.gauge = Gauge(self._solution, self._log)

    def begin(self, seen_through: Env, envs: list[int]) -> None:
        if not self._started:
            try:
                self._lock.enter_context(store.locked(self._folder, self._case(Terms(), self._seed).key))
            except checks.InputError:
                raise checks.InputError(
                    "another RecordRun is recording this agent and seed. Put one RecordRun around the whole vector env"
                ) from None
            self._started = time.perf_counter()
        self._reveals |= any(isinstance(x, RevealAutomatonState) for x in chain_of(seen_through))
        self.gauge.begin(seen_through, envs)

    def store(self) -> None:
        """Once, and only if an episode was finished. A script that fell short of its budget is stored as it went."""
        with self._lock:
            log, self._log = self._log, RegretLog()
            if not len(log):
                return
            terms = self._terms(episodes=self._budget[0], steps=self._budget[1])
            if self._budget == (None, None) or terms.progress(len(log), log.total_steps) < 1:
                terms = self._terms(episodes=len(log))
            course, case = log.course(terms), self._case(terms, self._seed)
            values = self._solution.value, uniform_value(self._solution.task)
            told = (knowledge.SECRETS["n_machine_states"][0],) * self._reveals
            result = Result(*course.measured, *values, told, case.options, steps=course.steps, earned=course.earned)
            store.write_run(self._folder, case, result, time.perf_counter() - self._started, store.library_versions())


class RecordVectorRun(VectorWrapper):
    """What `RecordRun` makes of a vector env. Its envs must be alike. Episodes that are reset early are left out."""

    def __init__(self, env: VectorEnv[Any, Any, Any], *arguments: Any, **keywords: Any) -> None:
        super().__init__(env)
        bare: Any = env.unwrapped
        if isinstance(bare, NMRDPVectorEnv):
            bare.traces = []
            self._one: Env = NMRDPEnv(bare.task, bare.feedback, bare.noise, stop_at_terminal=bare.stop_at_terminal)
            self._one.spec = bare.spec
        else:
            self._one = bare.env_fns[0]() if isinstance(bare, AsyncVectorEnv) else bare.envs[0]
            inner_env(self._one, NMRDPEnv, "RecordRun")
            if len({(task.fingerprint, *x) for task, *x in zip(*map(bare.call, ENV_ARGUMENTS[:3]), strict=True)}) > 1:
                raise checks.InputError("RecordRun needs envs that have the same task, feedback and noise")
        self._recording, self._bare = Recording(self._one, *arguments, **keywords), bare
        self._fresh, self._waiting = np.zeros((2, self.num_envs), dtype=bool)

    def playing(self, act: Act | Policy | None) -> None:
        env = self.env
        while act is not None and isinstance(env, VectorWrapper):
            if not isinstance(env, HARMLESS):
                raise checks.InputError(f"cannot score a policy through {type(env).__name__}: wrap each env instead")
            env = env.env
        self._recording.gauge.declare(act)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        which = (options or {}).get("reset_mask", True)
        self._fresh, self._waiting = self._fresh | which, self._waiting & ~np.asarray(which)
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._fresh.any():
            self._recording.begin(self._one, np.flatnonzero(self._fresh).tolist())
        step = self.env.step(actions)
        ended = step[2] | step[3]
        if ended.any():
            bare = self._bare
            traces: Any = bare.traces if isinstance(bare, NMRDPVectorEnv) else bare.call("trace")
            self._recording.gauge.end(self._one, {i: traces[i] for i in np.flatnonzero(ended).tolist()})
        if self._bare.autoreset_mode == AutoresetMode.SAME_STEP:
            self._fresh = ended
        else:
            self._fresh, self._waiting = self._waiting, ended
        return step

    def close(self, **keywords: Any) -> None:
        self._recording.store()
        super().close(**keywords)


class RecordRun(Recorder):
    """Stores the episodes played on an NMRDP env, or on a vector env of them, as a run in `folder` when it is closed.

    Their regret is sampled unless `playing` has declared the policy. `episodes=` or `steps=` keeps just that budget,
    so that the run lines up with others. `options=` is a dict of the script's settings, which tells its runs apart.
    """

    for_vectors = RecordVectorRun

    def __init__(self, env: Env, folder: PathLike, agent: str, seed: int = 0, **keywords: Any) -> None:
        super().__init__(env, folder=str(folder), agent=agent, seed=seed, **keywords)
        self._recording, self._inner = Recording(env, folder, agent, seed, **keywords), inner_env(env, NMRDPEnv, "")
        self._around, self._under_way = Surroundings(self), False

    def playing(self, act: Act | Policy | None) -> None:
        """The episodes that start from now on follow `act`, as for `exact_regret`, and get exact regret."""
        self._recording.gauge.declare(act)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._end()
        self._around = Surroundings(self)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        if not self._under_way and not self._inner.over and not self._inner.time:
            self._recording.begin(self._around.outermost or self, [0])
        step = self.env.step(action)
        self._under_way = self._under_way or self._inner.time > 0
        if step[2] or step[3] or self._around.cut_this_step():
            self._end()
        return step

    def close(self) -> None:
        self._recording.store()
        super().close()

    def _end(self) -> None:
        if self._under_way:
            self._under_way = False
            self._recording.gauge.end(self._around.outermost or self, {0: self._inner.trace()})

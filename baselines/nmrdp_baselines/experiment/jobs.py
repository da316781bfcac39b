"""Runs described as data, checked before any of them starts."""

import hashlib
import json
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gym_nmrdp import NMRDP, checks, make_task
from nmrdp_baselines.experiment import catalog
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.runner import Run

MAX_JOBS = 1_000_000


@dataclass(frozen=True, eq=False)
class NamedTask:
    name: str
    task: NMRDP
    fingerprint: str

    @staticmethod
    def make(source: str, options: Mapping[str, Any], name: str | None = None) -> "NamedTask":
        task = make_task(source, **options)
        return NamedTask(name or with_options(source, options), task, fingerprint(task))


@dataclass(frozen=True, eq=False)
class Job:
    """`options` includes the agent's defaults, and `name` shows only those that were given."""

    task: NamedTask
    agent: str
    agent_fingerprint: str
    name: str
    options: dict[str, Any]
    episodes: int
    seed: int
    feedback: str
    noise: float

    @property
    def settings(self) -> dict[str, Any]:
        """All that determines the result."""
        return {
            "task_fingerprint": self.task.fingerprint,
            "algorithm": self.agent,
            "agent_fingerprint": self.agent_fingerprint,
            "options": self.options,
            "episodes": self.episodes,
            "seed": self.seed,
            "feedback": self.feedback,
            "noise": self.noise,
        }

    @property
    def key(self) -> str:
        text = json.dumps(self.settings, sort_keys=True, default=describe)
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    def execute(self) -> Result:
        if catalog.source_fingerprint(self.agent) != self.agent_fingerprint:
            raise checks.InputError(f"the worker has another version of {self.agent}: update its file and restart it")
        settings = self.episodes, self.seed, self.feedback, self.noise, self.options
        return replace(Run(self.agent, self.task.task, *settings).execute(), learner=None)

    def __str__(self) -> str:
        return f"{self.name} on {self.task.name} ({self.feedback}, noise {self.noise:g}, seed {self.seed})"


def checked_jobs(
    task: NamedTask,
    agent: str,
    options: Mapping[str, Any],
    episodes: int,
    seeds: Iterable[int],
    feedback: str,
    noise: float,
    name: str | None = None,
) -> list[Job]:
    """A job for each seed. The agent is built once here, so that whatever it refuses is refused now."""
    try:
        full = Run(agent, task.task, episodes, 0, feedback, noise, options).options
    except checks.InputError:
        raise
    except Exception as error:  # a user's constructor may raise anything
        raise checks.InputError(f"cannot build {agent}: {explain(error)}") from None
    identity = agent, catalog.source_fingerprint(agent), name or with_options(agent, options)
    return [
        Job(task, *identity, full, episodes, checks.integer("seed", seed, 0), feedback, float(noise)) for seed in seeds
    ]


def explain(error: BaseException) -> str:
    """An error in a user's code, in one line."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"


def with_options(name: str, options: Mapping[str, Any]) -> str:
    return ":".join([name, *(f"{option}={value}" for option, value in sorted(options.items()))])


def describe(value: object) -> object:
    """An option that JSON cannot hold, in a form that is the same in every process."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return getattr(value, "__qualname__", None) or repr(value)


def fingerprint(task: NMRDP) -> str:
    """Changes whenever anything that a run can depend on does."""
    world, machine = task.world, task.machine
    digest = hashlib.sha256(f"{task.horizon} {task.n_actions} {world.labelling.table.shape}".encode())
    labelling = world.labelling.table, world.labelling.ended
    for array in (
        *world.outcomes,
        world.initial,
        *labelling,
        machine.next_state,
        machine.reward,
        machine.final,
    ):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]

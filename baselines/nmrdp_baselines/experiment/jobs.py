"""Runs described as data, checked before any of them starts."""

import copy
import hashlib
import json
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gym_nmrdp import NMRDP, TASKS, checks
from gym_nmrdp.tasks import task_options
from nmrdp_baselines.experiment import catalog, knowledge, provenance
from nmrdp_baselines.experiment.foreign import ForeignTask, any_task
from nmrdp_baselines.experiment.options import described
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.runner import Run
from nmrdp_baselines.experiment.terms import Terms

MAX_JOBS = 1_000_000


@dataclass(frozen=True, eq=False)
class NamedTask:
    """`options` include a built-in task's defaults."""

    name: str
    task: NMRDP | ForeignTask
    fingerprint: str
    options: dict[str, Any]

    @staticmethod
    def make(source: str, options: Mapping[str, Any], name: str | None = None) -> NamedTask:
        return NamedTask.of(any_task(source, options), source, options, name)

    @staticmethod
    def of(task: NMRDP | ForeignTask, source: str, options: Mapping[str, Any], name: str | None = None) -> NamedTask:
        every = (task_options(source) if source in TASKS else {}) | described(options)
        return NamedTask(name or with_options(source, options), task, task.fingerprint, every)


@dataclass(frozen=True, eq=False)
class Case:
    """What a stored run is known by. `options` describes them all, with the defaults."""

    task: NamedTask
    agent: str
    agent_fingerprint: str
    name: str
    options: dict[str, Any]
    terms: Terms
    seed: int

    @property
    def settings(self) -> dict[str, Any]:
        """All that determines the result."""
        return self.terms.settings | {
            "task_fingerprint": self.task.fingerprint,
            "algorithm": self.agent,
            "agent_fingerprint": self.agent_fingerprint,
            "options": self.options,
            "seed": self.seed,
        }

    @property
    def key(self) -> str:
        text = json.dumps(self.settings, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    def __str__(self) -> str:
        return f"{self.name} on {self.task.name} ({self.terms.feedback}, noise {self.terms.noise:g}, seed {self.seed})"


@dataclass(frozen=True, eq=False)
class Job(Case):
    """`given` holds the options that the user gave."""

    given: dict[str, Any]
    trains: bool

    def execute(self) -> Result:
        if provenance.agent_fingerprint(self.agent) != self.agent_fingerprint:
            raise checks.InputError(
                f"the worker has another version of {self.agent} or of its libraries: update it and restart it"
            )
        result = Run(
            self.agent, self.task.task, self.terms, self.seed, _private(_full(self.agent, self.given))
        ).execute()
        return replace(result, options=self.options, learner=None, policy=None)


def checked_jobs(
    task: NamedTask, agent: str, options: Mapping[str, Any], terms: Terms, seeds: Iterable[int], name: str | None = None
) -> list[Job]:
    """A job for each seed. The agent is built once here, so that whatever it refuses is refused now."""
    full = _full(agent, options)
    description = described(full)
    try:
        trains = Run(agent, task.task, terms, 0, _private(full)).trains
    except checks.InputError:
        raise
    except Exception as error:  # a user's constructor may raise anything
        raise checks.InputError(f"cannot build {agent}: {explain(error)}") from None
    identity = agent, provenance.agent_fingerprint(agent), name or with_options(agent, options), description
    return [Job(task, *identity, terms, checks.integer("seed", seed, 0), dict(options), trains) for seed in seeds]


def _full(agent: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return knowledge.full_options(agent, catalog.constructor(agent), given)


def _private(options: dict[str, Any]) -> dict[str, Any]:
    """Copies, so that no agent can change what the next one gets. A bare object is a marker, known by its identity."""
    return {name: value if type(value) is object else copy.deepcopy(value) for name, value in options.items()}


def explain(error: BaseException) -> str:
    """An error in a user's code, in one line."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"


def with_options(name: str, options: Mapping[str, Any]) -> str:
    return ":".join([name, *(f"{option}={value}" for option, value in sorted(options.items()))])

"""Runs described as data, checked before any of them starts."""

import copy
import hashlib
import json
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gym_nmrdp import NMRDP, checks, make_task
from nmrdp_baselines.experiment import catalog, knowledge, provenance
from nmrdp_baselines.experiment.options import described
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
        return NamedTask(name or with_options(source, options), task, task.fingerprint)


@dataclass(frozen=True, eq=False)
class Job:
    """`given` holds the options that the user gave, and `options` describes them all, with the defaults."""

    task: NamedTask
    agent: str
    agent_fingerprint: str
    name: str
    given: dict[str, Any]
    options: dict[str, Any]
    episodes: int
    seed: int
    feedback: str
    noise: float
    trains: bool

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
        text = json.dumps(self.settings, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    def execute(self) -> Result:
        if provenance.agent_fingerprint(self.agent) != self.agent_fingerprint:
            raise checks.InputError(
                f"the worker has another version of {self.agent} or of its libraries: update it and restart it"
            )
        settings = self.episodes, self.seed, self.feedback, self.noise, _private(_full(self.agent, self.given))
        return replace(Run(self.agent, self.task.task, *settings).execute(), options=self.options, learner=None)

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
    full = _full(agent, options)
    description = described(full)
    try:
        trains = Run(agent, task.task, episodes, 0, feedback, noise, _private(full)).trains
    except checks.InputError:
        raise
    except Exception as error:  # a user's constructor may raise anything
        raise checks.InputError(f"cannot build {agent}: {explain(error)}") from None
    identity = (
        agent,
        provenance.agent_fingerprint(agent),
        name or with_options(agent, options),
        dict(options),
        description,
    )
    return [
        Job(task, *identity, episodes, checks.integer("seed", seed, 0), feedback, float(noise), trains)
        for seed in seeds
    ]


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

"""Experiment files: a sweep in TOML. docs/experiments.md has the format."""

import itertools
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from gym_nmrdp import TASKS, checks
from gym_nmrdp.formats.imports import is_import_path
from gym_nmrdp.formats.schema import Document, Table
from nmrdp_agents.protocol import DoesNotFit
from nmrdp_baselines.experiment.jobs import MAX_JOBS, Job, NamedTask, checked_jobs, with_options
from nmrdp_baselines.experiment.terms import MAX_EPISODES, MAX_STEPS, Terms

MAX_BYTES = 2**20


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _listed_ranges(value: Any) -> Any:
    return value if isinstance(value, list) and value and isinstance(value[0], list) else [value]


def _counted(seeds: Any) -> Any:
    if isinstance(seeds, list):
        return seeds
    return list(range(checks.integer("the number of seeds", seeds, 1, MAX_JOBS)))


type Swept[Item] = Annotated[list[Item], Field(min_length=1), BeforeValidator(_listed)]
Seeds = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1), BeforeValidator(_counted)]
Range = Annotated[list[float], Field(min_length=2, max_length=2)]


class Conditions(Table):
    """Set at the top of the file. A task's own values replace those, and an agent's replace both."""

    episodes: Swept[Annotated[int, Field(ge=1, le=MAX_EPISODES)]] | None = None
    steps: Swept[Annotated[int, Field(ge=1, le=MAX_STEPS)]] | None = None
    seeds: Seeds = Field(default_factory=lambda: [0, 1, 2])
    feedback: Swept[Literal["step", "trajectory", "preference"]] = Field(default=["step"])
    noise: Swept[Annotated[float, Field(ge=0)]] = Field(default_factory=lambda: [0.0])
    stop_at_terminal: Swept[bool] = Field(default=[False])
    reward_range: Annotated[list[Range], BeforeValidator(_listed_ranges)] | None = None

    @property
    def swept(self) -> tuple[list[Any], ...]:
        """The values of each of `Terms`' fields."""
        unset: list[Any] = [None]
        return (
            self.episodes or unset,
            self.feedback,
            self.noise,
            self.steps or unset,
            self.stop_at_terminal,
            self.reward_range or unset,
        )


class Variants(Conditions):
    name: str | None = None
    options: dict[str, Swept[Any]] = Field(default_factory=dict)

    def count(self) -> int:
        return math.prod(map(len, self.options.values()))

    def each(self, source: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The name and the options of each combination."""
        for values in itertools.product(*self.options.values()):
            options = dict(zip(self.options, values, strict=True))
            shown = {key: options[key] for key in options if self.name is None or len(self.options[key]) > 1}
            yield with_options(self.name or source, shown), options


class TaskTable(Variants):
    task: str


class AgentTable(Variants):
    agent: str


class ExperimentFile(Conditions):
    version: Literal[1] = 1
    skip_unfit: bool = False
    tasks: Swept[Annotated[TaskTable, BeforeValidator(lambda x: {"task": x} if isinstance(x, str) else x)]]
    agents: Swept[Annotated[AgentTable, BeforeValidator(lambda x: {"agent": x} if isinstance(x, str) else x)]]


class Experiment(NamedTuple):
    jobs: list[Job]
    skipped: dict[str, list[str]]  # the cases of each agent


def read_experiment(path: Path) -> Experiment:
    """Every task is made and every agent built here, so that nothing is refused once runs have started."""
    file = Document(path, MAX_BYTES).toml(ExperimentFile)
    _check_size(path, file)
    sys.path.append(str(path.resolve().parent))  # for code kept beside the file; local workers inherit it
    experiment = Experiment([], {})
    for task_table in file.tasks:
        for task in _tasks(path, task_table):
            for agent_table in file.agents:
                _add_jobs(experiment, path, file, task, agent_table, _conditions(file, task_table, agent_table))
    if not experiment.jobs:
        first = next(iter(experiment.skipped.values()))[0]
        raise checks.InputError(f"{path}: no agent fits any task. The first case: {first}")
    return experiment


def _conditions(*tables: Conditions) -> Conditions:
    given: dict[str, Any] = {}
    for table in tables:
        if table.episodes or table.steps:  # either budget replaces both
            given |= {"episodes": None, "steps": None}
        given |= {key: getattr(table, key) for key in table.model_fields_set}
    return Conditions.model_construct(None, **given)


def _check_size(path: Path, file: ExperimentFile) -> None:
    total = 0
    for task, agent in itertools.product(file.tasks, file.agents):
        given = _conditions(file, task, agent)
        conditions = len(given.seeds) * math.prod(map(len, given.swept))
        total += task.count() * agent.count() * conditions
        if total > MAX_JOBS:
            raise checks.InputError(f"{path}: the sweep has more runs than the limit of {MAX_JOBS:,}")


def _tasks(path: Path, table: TaskTable) -> Iterator[NamedTask]:
    beside = path.parent / table.task
    is_file = table.task not in TASKS and not is_import_path(table.task) and (beside.suffix or beside.is_file())
    for name, options in table.each(table.task):
        try:
            yield NamedTask.make(str(beside) if is_file else table.task, options, name)
        except checks.InputError as error:
            raise checks.InputError(f"{path}: task {name}: {error}") from None


def _add_jobs(
    experiment: Experiment, path: Path, file: ExperimentFile, task: NamedTask, table: AgentTable, given: Conditions
) -> None:
    for (name, options), *terms in itertools.product(table.each(table.agent), *given.swept):
        case = f"{name} on {task.name} ({terms[1]}, noise {terms[2]:g})"
        try:
            experiment.jobs.extend(checked_jobs(task, table.agent, options, Terms(*terms), given.seeds, name))
        except DoesNotFit as error:
            if not file.skip_unfit:
                raise checks.InputError(f"{path}: {case}: {error}. skip_unfit = true leaves such cases out") from None
            experiment.skipped.setdefault(table.agent, []).append(f"{case}: {error}")
        except checks.InputError as error:
            raise checks.InputError(f"{path}: {case}: {error}") from None

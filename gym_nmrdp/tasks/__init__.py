"""The built-in tasks. Each is a function in its own file, and one entry in `TASKS`."""

import inspect
import os
from collections.abc import Callable
from typing import Any

from gym_nmrdp import checks
from gym_nmrdp.task import NMRDP
from gym_nmrdp.tasks.sequence import sequence

TaskLike = NMRDP | str | os.PathLike[str]

TASKS: dict[str, Callable[..., NMRDP]] = {
    "NMRDP-Sequence-v0": sequence,
}


def task_options(name: str) -> dict[str, Any]:
    """A built-in task's options, with their defaults."""
    return {option: value.default for option, value in inspect.signature(TASKS[name]).parameters.items()}


def make_task(task: TaskLike | None, **options: Any) -> NMRDP:
    """A task from a built-in id and its options, or the task itself."""
    if isinstance(task, NMRDP):
        if options:
            raise checks.unknown("option", next(iter(options)), ("feedback", "noise"))
        return task
    if not isinstance(task, str):
        raise checks.InputError(f"task must be an NMRDP or a built-in id, not {task!r}")
    checks.choice("task", task, TASKS)
    for option in options:
        checks.choice(f"{task} option", option, task_options(task))
    return TASKS[task](**options)

"""The built-in tasks. Each is a function in its own file, and one entry in `TASKS`."""

import inspect
import os
from collections.abc import Callable
from typing import Any

from gym_nmrdp import checks
from gym_nmrdp.formats.task_file import load_task
from gym_nmrdp.task import NMRDP, warn_if_never_paid
from gym_nmrdp.tasks.charger import charger
from gym_nmrdp.tasks.coffee import coffee
from gym_nmrdp.tasks.lock import lock
from gym_nmrdp.tasks.office import office
from gym_nmrdp.tasks.random_machine import random_machine
from gym_nmrdp.tasks.river_swim import river_swim
from gym_nmrdp.tasks.sequence import sequence

TaskLike = NMRDP | str | os.PathLike[str]

TASKS: dict[str, Callable[..., NMRDP]] = {
    "NMRDP-Sequence-v0": sequence,
    "NMRDP-Office-v0": office,
    "NMRDP-RiverSwim-v0": river_swim,
    "NMRDP-Coffee-v0": coffee,
    "NMRDP-Charger-v0": charger,
    "NMRDP-Lock-v0": lock,
    "NMRDP-Random-v0": random_machine,
}


def task_options(name: str) -> dict[str, Any]:
    """A built-in task's options, with their defaults."""
    return {option: value.default for option, value in inspect.signature(TASKS[name]).parameters.items()}


def make_task(task: TaskLike | None, **options: Any) -> NMRDP:
    """A task from a built-in id or a task file, with its options, or the task itself."""
    if isinstance(task, NMRDP):
        if options:
            raise checks.unknown("option", next(iter(options)), ("feedback", "noise"))
        return task
    if not isinstance(task, str | os.PathLike):
        raise checks.InputError(f"task must be an NMRDP, a built-in id or the path of a task file, not {task!r}")
    if task not in TASKS and (not isinstance(task, str) or os.path.isfile(task) or "." in task or os.sep in task):
        return load_task(task, **options)
    task = checks.choice("task", task, TASKS)
    for option in options:
        checks.choice(f"{task} option", option, task_options(task))
    return warn_if_never_paid(TASKS[task](**options), task)

"""The built-in tasks. Each is a function in its own file, and one entry in `TASKS`."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import Any

from gym_nmrdp import checks
from gym_nmrdp.formats.imports import imported, is_import_path, named_parameters
from gym_nmrdp.formats.ltlf import compile_ldlf, compile_ltlf
from gym_nmrdp.formats.machine_file import read_machine
from gym_nmrdp.formats.task_file import load_task
from gym_nmrdp.formats.task_file.imported import idle_once_ended
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP, warn_if_never_paid
from gym_nmrdp.tasks.charger import charger
from gym_nmrdp.tasks.coffee import coffee
from gym_nmrdp.tasks.craft import craft
from gym_nmrdp.tasks.lock import lock
from gym_nmrdp.tasks.office import office
from gym_nmrdp.tasks.orders import orders
from gym_nmrdp.tasks.random_machine import random_machine
from gym_nmrdp.tasks.recall import recall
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
    "NMRDP-Craft-v0": craft,
    "NMRDP-Recall-v0": recall,
    "NMRDP-Orders-v0": orders,
}
REWARDS: dict[str, Callable[..., RewardMachine]] = {"ltlf": compile_ltlf, "ldlf": compile_ldlf, "machine": read_machine}


def task_options(name: str) -> dict[str, Any]:
    """A built-in task's options, with their defaults."""
    return {option.name: option.default for option in named_parameters(TASKS[name])}


def make_task(task: TaskLike | None, **options: Any) -> NMRDP:
    """A task from a built-in id, a task file or `module:factory`, with its options, or the task itself.

    Any task takes `discount`. It also takes a reward in place of its own, base rewards included: `ltlf` or `ldlf`, a
    formula, or `machine`, a `RewardMachine` or a file; `pay` goes with these.
    """
    if is_import_path(task):
        if not isinstance(made := call_factory(task, options), NMRDP):
            raise checks.InputError(f"{task} must return an NMRDP here, not {type(made).__name__}")
        return made
    changes = _changes(options)
    return _changed(_as_defined(task, options), changes, task)


def call_factory(factory: Any, options: Mapping[str, Any]) -> Any:
    """What a user's function, or its import path, returns. An `NMRDP` takes the options that the function does not."""
    make, options = imported(factory, "task") if isinstance(factory, str) else factory, dict(options)
    changes = _changes(options, keep=[option.name for option in named_parameters(make)])
    try:
        made = make(**options)
    except checks.InputError:
        raise
    except Exception as error:  # a user's code may raise anything
        raise checks.InputError(f"cannot make the task {factory}: {type(error).__name__}: {error}") from None
    if changes and not isinstance(made, NMRDP):
        raise checks.InputError(f"{factory} makes no NMRDP, so it cannot take the option {next(iter(changes))}")
    return _changed(made, changes, factory)


def _changes(options: dict[str, Any], keep: Collection[str] = ()) -> dict[str, Any]:
    """Takes those that apply to any task out of `options`."""
    return {name: options.pop(name) for name in ("discount", "pay", *REWARDS) if name in options and name not in keep}


def _as_defined(task: TaskLike | None, options: Mapping[str, Any]) -> NMRDP:
    if isinstance(task, NMRDP):
        if options:
            raise checks.unknown("option", next(iter(options)), ("feedback", "noise", "discount", *REWARDS))
        return task
    if not isinstance(task, str | os.PathLike):
        raise checks.InputError(f"task must be an NMRDP, a built-in id or the path of a task file, not {task!r}")
    if task not in TASKS and (not isinstance(task, str) or os.path.isfile(task) or "." in task or os.sep in task):
        return load_task(task, **options)
    task = checks.choice("task", task, TASKS)
    for option in options:
        checks.choice(f"{task} option", option, [*task_options(task), "discount"])
    return warn_if_never_paid(TASKS[task](**options), task)


def _changed(task: NMRDP, changes: dict[str, Any], name: object) -> NMRDP:
    if "discount" in changes:
        task = task.discounted(changes.pop("discount"))
    if not changes:
        return task
    kinds = [kind for kind in REWARDS if kind in changes]
    if len(kinds) != 1 or (isinstance(changes.get("machine"), RewardMachine) and "pay" in changes):
        raise checks.InputError("give one of ltlf, ldlf and machine. pay goes with a formula or with accepting states")
    given = changes.pop(kinds[0])
    machine = given if isinstance(given, RewardMachine) else REWARDS[kinds[0]](given, task.alphabet, **changes)
    same: dict[str, Any] = {"alphabet": task.alphabet, "layout": task.layout, "discount": task.discount}
    return warn_if_never_paid(
        NMRDP.from_world(task.world.without_rewards(), idle_once_ended(machine, task.world), task.horizon, **same), name
    )

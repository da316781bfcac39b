"""`nmrdp list` and `nmrdp show`."""

import inspect
from pathlib import Path
from typing import Annotated

import typer

from gym_nmrdp import TASKS, make_task
from gym_nmrdp.evaluation import uniform_value
from gym_nmrdp.formats.files import unclaimed
from gym_nmrdp.tasks import task_options
from nmrdp_baselines.commands.terminal import Task, TaskOptions, output, parse_options, print_table
from nmrdp_baselines.experiment import catalog, knowledge
lazy from gym_nmrdp.rendering.pictures import draw_task

FEEDBACK = {"steps": "step", "totals": "either; uses totals", "either": "either"}


def list_all() -> None:
    """List the tasks, and the agents with what each is told."""
    tasks = (
        (
            name,
            " ".join(f"{option}={value}" for option, value in task_options(name).items()),
            (inspect.getdoc(make) or "").splitlines()[0],
        )
        for name, make in TASKS.items()
    )
    print_table("Tasks", ("id", "options", "what it asks"), tasks)
    agents = (
        (name, ", ".join(knowledge.told(make)) or "nothing more", FEEDBACK[knowledge.reads(make)], entry.summary)
        for name, entry in catalog.AGENTS.items()
        for make in [catalog.constructor(name)]
    )
    print_table("Agents", ("name", "told", "feedback", "what it is"), agents)
    output.print("Every agent is told the sizes, the labelling, the range of rewards and the noise level.")
    output.print("With the machine's transitions comes what the base reward depends on, but no reward's value.")


def show(
    task: Task,
    option: TaskOptions = None,
    out: Annotated[Path | None, typer.Option(help="The picture: .png, .pdf or .svg. Default: TASK.png here.")] = None,
) -> None:
    """Show a task's sizes, V* and the uniform policy's value, and draw its optimal route and its machine."""
    made = make_task(task, **parse_options(option))
    out = out or unclaimed(Path(f"{Path(task).stem.replace(':', '-')}.png"))
    solution = draw_task(made, out, title=Path(task).name)
    facts = {
        "states": made.n_states,
        "actions": made.n_actions,
        "labels": made.n_labels,
        "machine states": made.machine.n_states,
        "horizon": made.horizon,
        **({"discount": f"{made.discount:g}"} if made.discount < 1 else {}),
        # Not rounded, or --reward-range could refuse it.
        "reward of a step": " to ".join(str(end).removesuffix(".0") for end in made.reward_range),
        "V*": f"{solution.value:.12g}",
        "uniform policy": f"{uniform_value(made):.12g}",
        "picture": out,
    }
    for name, value in facts.items():
        output.print(f"{name:<18}{value}")

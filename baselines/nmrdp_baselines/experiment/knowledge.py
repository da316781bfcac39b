"""The one place where knowledge of a task is handed to an agent."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from gym_nmrdp import NMRDP, Feedback, checks
from nmrdp_agents.protocol import DoesNotFit, Setting, Structure
from nmrdp_baselines.experiment import catalog


def _structure(task: NMRDP) -> Structure:
    world = task.world
    base, first = world.outcomes.reward, world.outcomes.start[world.pairs]
    depends_on = "nothing" if np.ptp(base) == 0 else "pair" if (base == base[first]).all() else "outcome"
    return Structure(task.machine.next_state, depends_on)


# Constructor parameter -> what results and tables call it, and where it comes from.
SECRETS: dict[str, tuple[str, Callable[[NMRDP], object]]] = {
    "structure": ("machine's transitions", _structure),
    "machine": ("whole machine", lambda task: task.machine),
    "dynamics": ("dynamics", lambda task: task.world.without_rewards()),
    "n_machine_states": ("machine's state", lambda task: task.machine.n_states),
}
HANDED = ("setting", "rng", *SECRETS)
READS = ("steps", "totals", "either")


def told(make: Callable[..., Any], options: Collection[str] = ()) -> tuple[str, ...]:
    """What a learner is told beyond its `Setting`."""
    return tuple(SECRETS[name][0] for name in _handed(make, options) if name in SECRETS)


def may_see_machine_state(make: Callable[..., Any], options: Collection[str]) -> bool:
    """Whoever has the machine's transitions could follow its state from the labels."""
    return not {"n_machine_states", "structure", "machine"}.isdisjoint(_handed(make, options))


def reads(learner: object) -> str:
    """Of a learner, or of its class."""
    declared = getattr(learner, "reads", None)
    return checks.choice("value of reads", declared, READS) if isinstance(declared, str) else "either"


def check_feedback_fits(name: str, learner: object, feedback: Feedback) -> None:
    if reads(learner) == "steps" and not feedback.per_step:
        fitting = ", ".join(other for other in catalog.AGENTS if reads(catalog.constructor(other)) != "steps")
        raise DoesNotFit(
            f'{name} needs per-step rewards, which feedback="{feedback.kind}" hides. Agents that fit: {fitting}'
        )


def setting_of(task: NMRDP, episodes: int, feedback: str, noise: float) -> Setting:
    sizes = task.n_states, task.n_actions, task.horizon, episodes
    return Setting(*sizes, task.world.labelling, task.reward_range, feedback, noise)


def full_options(name: str, make: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """The given options over the defaults."""
    handed = _handed(make, options)
    defaults = {option: value for option, value in catalog.parameters(make).items() if option not in handed}
    for option in options:
        checks.choice(f"{name} option", option, defaults)
    chosen = defaults | dict(options)
    for option, value in chosen.items():
        if value is inspect.Parameter.empty:
            raise checks.InputError(
                f"{name} needs a value for {option!r}. Give it as an option; "
                f"only these are filled in for you: {', '.join(HANDED)}"
            )
    return chosen


def build(
    make: Callable[..., Any], task: NMRDP, setting: Setting, rng: np.random.Generator, options: Mapping[str, Any]
) -> Any:
    """Call a constructor with just what its signature asks for."""
    own = {"setting": setting, "rng": rng}
    handed = {name: own[name] if name in own else SECRETS[name][1](task) for name in _handed(make, options)}
    return make(**handed, **options)


def _handed(make: Callable[..., Any], options: Collection[str]) -> list[str]:
    """`n_machine_states` is also a natural name for an option, and stays one if it has a default or is given."""
    wanted = catalog.parameters(make)
    is_option = "n_machine_states" in options or wanted.get("n_machine_states") is not inspect.Parameter.empty
    return [name for name in HANDED if name in wanted and not (name == "n_machine_states" and is_option)]

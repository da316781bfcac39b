"""The one place where knowledge of a task is handed to an agent."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym_nmrdp import NMRDP, checks
from nmrdp_agents import Setting, Structure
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
}
HANDED = ("setting", "rng", *SECRETS)


def told(agent: str | Callable[..., Any]) -> tuple[str, ...]:
    """What an agent is told beyond its `Setting`."""
    if isinstance(agent, str) and agent in catalog.AGENTS and catalog.AGENTS[agent].deep:
        return catalog.AGENTS[agent].shown
    wanted = catalog.parameters(catalog.constructor(agent) if isinstance(agent, str) else agent)
    return tuple(words for name, (words, _) in SECRETS.items() if name in wanted)


def setting_of(task: NMRDP, episodes: int, feedback: str, noise: float) -> Setting:
    sizes = task.n_states, task.n_actions, task.horizon, episodes
    return Setting(*sizes, task.world.labelling, task.reward_range, feedback, noise)


def full_options(name: str, make: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """The given options over the defaults."""
    defaults = {option: value for option, value in catalog.parameters(make).items() if option not in HANDED}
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
    make: Callable[..., Any],
    task: NMRDP,
    setting: Setting,
    rng: np.random.Generator,
    options: Mapping[str, Any],
) -> Any:
    """Call a constructor with just what its signature asks for."""
    wanted = catalog.parameters(make)
    handed = {name: source(task) for name, (_, source) in SECRETS.items() if name in wanted}
    handed |= {name: value for name, value in (("setting", setting), ("rng", rng)) if name in wanted}
    return make(**handed, **options)

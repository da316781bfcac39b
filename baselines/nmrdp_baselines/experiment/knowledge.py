"""The one place where knowledge of a task is handed to an agent."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from gym_nmrdp import NMRDP, Feedback, checks
from gym_nmrdp.world import Labelling
from nmrdp_agents.protocol import DoesNotFit, Setting, Structure
from nmrdp_baselines.experiment import catalog
from nmrdp_baselines.experiment.foreign import ForeignTask
from nmrdp_baselines.experiment.terms import MAX_EPISODES, Terms


def _structure(task: NMRDP) -> Structure:
    world = task.world
    base, first = world.outcomes.reward, world.outcomes.start[world.pairs]
    depends_on = "nothing" if np.ptp(base) == 0 else "pair" if (base == base[first]).all() else "outcome"
    return Structure(task.machine.next_state, depends_on)


# Constructor parameter -> what results and tables call it, and where it comes from.
SECRETS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "structure": ("machine's transitions", _structure),
    "machine": ("whole machine", lambda task: task.machine),
    "dynamics": ("dynamics", lambda task: task.world.without_rewards()),
    "n_machine_states": ("machine's state", lambda task: getattr(task, "n_machine_states", 0) or task.machine.n_states),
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
    if not _fits(learner, feedback):
        fitting = ", ".join(other for other in catalog.AGENTS if _fits(catalog.constructor(other), feedback))
        reason = f'needs per-step rewards, which feedback="{feedback.kind}" hides'
        reason = reason if reads(learner) == "steps" else "cannot learn from preferences"
        raise DoesNotFit(f"{name} {reason}. Agents that fit: {fitting}")


def _fits(learner: object, feedback: Feedback) -> bool:
    """A trainer takes the verdict as its reward. A function is judged by what it makes."""
    if feedback.kind == "preference" and hasattr(learner, "plan") and not getattr(learner, "takes_preferences", False):
        return False
    return feedback.per_step or reads(learner) != "steps"


def check_task_fits(name: str, make: Any, task: NMRDP | ForeignTask, options: Collection[str]) -> None:
    if isinstance(task, ForeignTask):
        lacking = {"structure", "dynamics", *["machine"] * (task.machine is None)}.intersection(_handed(make, options))
        if lacking or (hasattr(make, "plan") and not hasattr(make, "train")):
            raise DoesNotFit(
                f"{name} needs a task with finite states and a fixed horizon, and the factory made a plain env. "
                "Trainers such as ppo and dqn fit it"
            )


def setting_of(task: NMRDP | ForeignTask, terms: Terms, trains: bool = False) -> Setting:
    if isinstance(task, NMRDP):
        labelling, told = task.world.labelling, terms.reward_range or task.reward_range
        if not told[0] <= task.reward_range[0] <= task.reward_range[1] <= told[1]:
            raise checks.InputError(f"reward_range {told} must contain the task's rewards, {task.reward_range}")
    else:
        labelling = Labelling(np.zeros((1, 1, 1), dtype=np.int64), task.n_labels, np.zeros(1, dtype=bool))
        told = terms.reward_range or (0.0, 1.0)
    stops = isinstance(task, ForeignTask) or (terms.stop_at_terminal and trains)
    episodes = terms.episodes or -(-(terms.steps or 0) // (1 if stops else task.horizon))
    if not stops:
        checks.integer("the number of episodes that these steps buy", episodes, 1, MAX_EPISODES)
    sizes = task.n_states, task.n_actions, task.horizon, episodes
    shown = terms.feedback, terms.noise, task.discount
    return Setting(*sizes, labelling, told, *shown, terms.steps, stops, isinstance(task, NMRDP))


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
    make: Callable[..., Any],
    task: NMRDP | ForeignTask,
    setting: Setting,
    rng: np.random.Generator,
    options: Mapping[str, Any],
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

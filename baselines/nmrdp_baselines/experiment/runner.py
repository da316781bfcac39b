"""One agent, one task, one seed."""

import math
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gym_nmrdp import NMRDP, Policy, RewardMachine, checks, evaluate, solve
from gym_nmrdp.evaluation import uniform_value
from gym_nmrdp.tasks import TaskLike
from nmrdp_agents.protocol import Agent, DoesNotFit, Trainer
from nmrdp_baselines.experiment import catalog, knowledge
from nmrdp_baselines.experiment.foreign import Factory, ForeignEnv, ForeignTask, any_task
from nmrdp_baselines.experiment.playing import Arena, play_agent
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.terms import USUAL_EPISODES, Terms
from nmrdp_baselines.experiment.training import TrainingEnv, play_trainer

AgentLike = str | Agent | Trainer | Callable[..., Any]

FURTHER_TERMS = ("steps", "stop_at_terminal", "reward_range")
_THREADS = ThreadpoolController()


def run(
    agent: AgentLike,
    task: TaskLike | Factory,
    episodes: int = USUAL_EPISODES,
    seed: int = 0,
    feedback: str = "step",
    noise: float = 0.0,
    **agent_options: Any,
) -> Result:
    """Let an agent learn a task, and measure the regret of every episode.

    `agent` is a name from `nmrdp list`, an import path, a class (see `nmrdp_agents.protocol`), or an object
    with `plan` and `update`, or with `train`. The same arguments always give the same result.

    The budget is `episodes` or, in its place, `steps=`; the episode that passes that is finished.
    `stop_at_terminal=True` ends a trainer's episodes as it does an env's. `reward_range=` is told in place of the
    true range. Where the agent's constructor has a parameter with one of these three names, the value goes to it.
    """
    make = _constructor(agent)
    own = () if make is None else catalog.parameters(make)
    further = {name: agent_options.pop(name) for name in FURTHER_TERMS if name in agent_options and name not in own}
    with _global_randomness_kept():
        terms = Terms(None if episodes == USUAL_EPISODES else episodes, feedback, noise, **further)
        return Run(agent, any_task(task, {}), terms, seed, agent_options).execute()


class Run:
    """Making one checks every argument and builds the agent; `execute` does the work."""

    def __init__(
        self, agent: AgentLike, task: NMRDP | ForeignTask, terms: Terms, seed: int, options: Mapping[str, Any]
    ) -> None:
        streams = np.random.SeedSequence(checks.integer("seed", seed, 0)).spawn(3)
        self._world_rng, self._noise_rng, agent_rng = map(np.random.default_rng, streams)
        self._task, self._terms, make = task, terms, _constructor(agent)
        name = agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)
        if isinstance(task, ForeignTask) and terms.stop_at_terminal:
            raise checks.InputError("stop_at_terminal needs an NMRDP. For a plain env, give it to AttachMachine")

        self.options: dict[str, Any] = {}
        self.told: tuple[str, ...] = ("not recorded: built by its user",)
        self._learner: Any = agent
        self._shows_machine_state = True  # nothing is claimed about what a user's own object was told
        if make is not None:
            knowledge.check_feedback_fits(name, make, terms.shown)
            knowledge.check_task_fits(name, make, task, options)
            self.options, self.told = knowledge.full_options(name, make, options), knowledge.told(make, options)
            self._shows_machine_state = knowledge.may_see_machine_state(make, options)
            setting = knowledge.setting_of(task, terms, trains=not hasattr(make, "plan"))
            self._learner = knowledge.build(make, task, setting, agent_rng, self.options)
        elif options:
            raise checks.InputError(f"{name} is already built, so it cannot take the options {list(options)}")
        if not isinstance(self._learner, Agent | Trainer):
            raise checks.InputError(
                f"{name} is not an agent: it needs the methods plan() and update(episode), or train(make_env)"
            )
        knowledge.check_feedback_fits(name, self._learner, terms.shown)
        self.trains = isinstance(task, ForeignTask) or not isinstance(self._learner, Agent)
        if self.trains and not isinstance(self._learner, Trainer):
            raise DoesNotFit(f"{name} has no train(make_env), so it cannot run on a plain env")
        self._setting = knowledge.setting_of(task, terms, self.trains)

    def execute(self) -> Result:
        learner, task, setting = self._learner, self._task, self._setting
        shown = knowledge.reads(learner) != "totals", self._shows_machine_state
        arena = Arena(self._terms, *shown, self._world_rng, self._noise_rng)
        with _THREADS.limit(limits=1):  # sums then add up in one order, whatever the machine
            if isinstance(task, ForeignTask):
                values = math.nan, math.nan
                course = play_trainer(learner, partial(ForeignEnv, task, arena), arena, setting)
            else:
                solution = solve(task)
                values = solution.value, uniform_value(task)  # first, so that no finished run fails for lack of memory
                if self.trains:
                    course = play_trainer(learner, partial(TrainingEnv, solution, arena), arena, setting)
                else:
                    course = play_agent(learner, solution, arena, setting.episodes)
        machine, policy = getattr(learner, "learned_machine", None), getattr(learner, "policy", None)
        policy = policy if isinstance(policy, Policy) else course.last_policy
        return Result(
            *course.measured,
            *values,
            self.told,
            self.options,
            machine if isinstance(machine, RewardMachine) else None,
            learner,
            course.certificate,
            course.steps,
            course.earned,
            policy,
            evaluate(task, policy) if policy is not None and isinstance(task, NMRDP) else None,
        )


def _constructor(agent: AgentLike) -> Callable[..., Any] | None:
    """None for an agent that is already built."""
    if isinstance(agent, str):
        return catalog.constructor(agent)
    return agent if isinstance(agent, type) or (callable(agent) and not isinstance(agent, Agent | Trainer)) else None


@contextmanager
def _global_randomness_kept() -> Iterator[None]:
    """Libraries such as Stable-Baselines3 seed the global generators, which are the caller's."""
    states, torch = (random.getstate(), np.random.get_state()), sys.modules.get("torch")
    try:
        with nullcontext() if torch is None else torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])

"""One agent, one task, one seed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gym_nmrdp import NMRDP, Feedback, RewardMachine, checks, make_task, solve
from gym_nmrdp.evaluation import uniform_value
from gym_nmrdp.tasks import TaskLike
from nmrdp_agents.protocol import Agent, Trainer
from nmrdp_baselines.experiment import catalog, knowledge
from nmrdp_baselines.experiment.playing import Arena, play_agent
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.training import play_trainer

MAX_EPISODES = 100_000_000

AgentLike = str | Agent | Trainer | Callable[..., Any]

_THREADS = ThreadpoolController()


def run(
    agent: AgentLike,
    task: TaskLike,
    episodes: int = 2000,
    seed: int = 0,
    feedback: str = "step",
    noise: float = 0.0,
    **agent_options: Any,
) -> Result:
    """Let an agent learn a task, and measure the regret of every episode.

    `agent` is a name from `nmrdp list`, an import path, a class (see `nmrdp_agents.protocol`), or an object
    with `plan` and `update`, or with `train`. The same arguments always give the same result.
    """
    return Run(agent, make_task(task), episodes, seed, feedback, noise, agent_options).execute()


class Run:
    """Making one checks every argument and builds the agent; `execute` does the work."""

    def __init__(
        self,
        agent: AgentLike,
        task: NMRDP,
        episodes: int,
        seed: int,
        feedback: str,
        noise: float,
        options: Mapping[str, Any],
    ) -> None:
        episodes = checks.integer("episodes", episodes, 1, MAX_EPISODES)
        streams = np.random.SeedSequence(checks.integer("seed", seed, 0)).spawn(3)
        self._world_rng, self._noise_rng, agent_rng = map(np.random.default_rng, streams)
        self._task, self._feedback = task, Feedback(feedback, noise)
        self._setting = knowledge.setting_of(task, episodes, feedback, self._feedback.noise)
        name = agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)

        self.options: dict[str, Any] = {}
        self.told: tuple[str, ...] = ("not recorded: built by its user",)
        self._learner: Any = agent
        self._shows_machine_state = True  # nothing is claimed about what a user's own object was told
        if isinstance(agent, str | type) or (callable(agent) and not isinstance(agent, Agent | Trainer)):
            make = catalog.constructor(agent) if isinstance(agent, str) else agent
            knowledge.check_feedback_fits(name, make, self._feedback)
            self.options, self.told = knowledge.full_options(name, make, options), knowledge.told(make, options)
            self._shows_machine_state = knowledge.may_see_machine_state(make, options)
            self._learner = knowledge.build(make, task, self._setting, agent_rng, self.options)
        elif options:
            raise checks.InputError(f"{name} is already built, so it cannot take the options {list(options)}")
        if not isinstance(self._learner, Agent | Trainer):
            raise checks.InputError(
                f"{name} is not an agent: it needs the methods plan() and update(episode), or train(make_env)"
            )
        knowledge.check_feedback_fits(name, self._learner, self._feedback)
        self.trains = not isinstance(self._learner, Agent)

    def execute(self) -> Result:
        learner, solution = self._learner, solve(self._task)
        uniform = uniform_value(self._task)  # before the run, so that nothing after it can fail for lack of memory
        shown = knowledge.reads(learner) != "totals", self._shows_machine_state
        arena = Arena(solution, self._feedback, self._setting.episodes, *shown, self._world_rng, self._noise_rng)
        with _THREADS.limit(limits=1):  # sums then add up in one order, whatever the machine
            measured, certificate = (play_trainer(learner, arena), None) if self.trains else play_agent(learner, arena)
        learned = getattr(learner, "learned_machine", None)
        machine = learned if isinstance(learned, RewardMachine) else None
        return Result(*measured, solution.value, uniform, self.told, self.options, machine, learner, certificate)

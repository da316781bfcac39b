"""One agent, one task, one seed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gym_nmrdp import NMRDP, Policy, RewardMachine, checks, evaluate, make_task, solve
from gym_nmrdp.arrays import Floats
from gym_nmrdp.sampling import check_feedback, play
from gym_nmrdp.tasks import TaskLike
from nmrdp_agents import Agent, Episode, Setting
from nmrdp_baselines.experiment import catalog, knowledge
from nmrdp_baselines.experiment.result import Result

MAX_EPISODES = 100_000_000

AgentLike = str | Agent | Callable[..., Any]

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
    with `plan` and `update`. The same arguments always give the same result.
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
        self._task = task
        self._setting = knowledge.setting_of(task, episodes, *check_feedback(feedback, noise))
        name = agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)
        self._entry = catalog.AGENTS.get(agent) if isinstance(agent, str) else None

        self.options: dict[str, Any] = {}
        self.told: tuple[str, ...] = ("not recorded: built by its user",)
        self._agent: Any = agent
        if isinstance(agent, str | type) or (callable(agent) and not isinstance(agent, Agent)):
            make = catalog.constructor(agent) if isinstance(agent, str) else agent
            if isinstance(agent, str):
                catalog.check_feedback_fits(agent, feedback)
            self.options, self.told = knowledge.full_options(name, make, options), knowledge.told(agent)
            self._agent = knowledge.build(make, task, self._setting, agent_rng, self.options)
        elif options:
            raise checks.InputError(f"{name} is already built, so it cannot take the options {list(options)}")
        self._trains_itself = any(kind.__module__.startswith(catalog.DEEP) for kind in type(self._agent).__mro__)
        if not self._trains_itself and not isinstance(self._agent, Agent):
            raise checks.InputError(f"{name} is not an agent: it needs the methods plan() and update(episode)")

    def execute(self) -> Result:
        task, agent = self._task, self._agent
        optimal = solve(task).value
        with _THREADS.limit(limits=1):  # sums then add up in one order, whatever the machine
            if self._trains_itself:
                regret, stderr, estimator = agent.train(task, self._world_rng)
            else:
                regret, stderr, estimator = self._interact(optimal), np.zeros(self._setting.episodes), "exact"
        uniform = evaluate(task, Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels))
        learned = getattr(agent, "learned_machine", None)
        machine = learned if isinstance(learned, RewardMachine) else None
        return Result(regret, stderr, estimator, optimal, uniform, self.told, self.options, machine, agent)

    def _interact(self, optimal: float) -> Floats:
        task, agent, setting = self._task, self._agent, self._setting
        totals_only = self._entry is not None and self._entry.reads == "totals"
        regret = np.empty(setting.episodes)
        scored, gap = None, 0.0
        for k in range(setting.episodes):
            policy = agent.plan()
            states, actions, labels, rewards = play(task, policy, self._world_rng)
            if policy is not scored:
                scored, gap = policy, max(optimal - evaluate(task, policy), 0.0)
            regret[k] = gap
            total, shown = _feedback(rewards, setting, self._noise_rng)
            agent.update(Episode(states, actions, labels, total, None if totals_only else shown))
        return regret


def _feedback(rewards: Floats, setting: Setting, rng: np.random.Generator) -> tuple[float, Floats | None]:
    if setting.feedback == "trajectory":
        return float(rewards.sum()) + setting.noise * rng.standard_normal(), None
    if setting.noise:
        rewards = rewards + setting.noise * rng.standard_normal(len(rewards))
    return float(rewards.sum()), rewards

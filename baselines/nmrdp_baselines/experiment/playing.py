"""The loop that steps an agent, with the exact regret of every episode."""

from array import array
from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.env.sampling import Player
from gym_nmrdp.evaluation import evaluate
from gym_nmrdp.feedback import Teller
from gym_nmrdp.planning import Solution
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring import Measured
from nmrdp_agents.protocol import Agent, Episode
from nmrdp_baselines.experiment.terms import Terms


class Arena(NamedTuple):
    """All about a run that its learner does not hold."""

    terms: Terms
    shows_steps: bool
    shows_machine_state: bool
    world_rng: np.random.Generator
    noise_rng: np.random.Generator


class Course(NamedTuple):
    """How a run went, episode by episode."""

    measured: Measured
    steps: Ints
    earned: Floats
    certificate: Floats | None = None
    last_policy: Policy | None = None


def play_agent(agent: Agent, solution: Solution, arena: Arena, episodes: int) -> Course:
    """An agent is handed whole episodes, so these always run to the horizon."""
    task, teller = solution.task, Teller(arena.terms.shown, solution.task.discount)
    regret, earned, certificates = np.empty(episodes), np.empty(episodes), array("d")
    player, scored, gap = Player(task, arena.world_rng), None, 0.0
    as_earned = teller.feedback.kind != "preference" and not teller.feedback.noise and task.discount == 1
    for k in range(episodes):
        policy = agent.plan()
        if isinstance(claimed := getattr(agent, "certificate", None), float):
            certificates.append(claimed)
        states, actions, labels, rewards = player.play(policy)
        if policy is not scored:
            scored, gap = policy, solution.checked_regret(solution.value - evaluate(task, policy))
        total, shown = teller.episode(rewards, arena.noise_rng)
        regret[k], earned[k] = gap, total if as_earned else rewards.sum()
        agent.update(Episode(states, actions, labels, total, shown if arena.shows_steps else None))
    certified = np.array(certificates) if len(certificates) == episodes and np.isfinite(certificates).all() else None
    measured = Measured(regret, np.zeros(episodes), "exact")
    return Course(measured, np.full(episodes, task.horizon), earned, certified, scored)

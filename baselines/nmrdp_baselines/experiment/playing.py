"""The loop that steps an agent, with the exact regret of every episode."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp.env.sampling import play
from gym_nmrdp.evaluation import evaluate
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.planning import Solution
from gym_nmrdp.scoring import Measured
from nmrdp_agents.protocol import Agent, Episode


class Arena(NamedTuple):
    """All about a run that its learner does not hold."""

    solution: Solution
    feedback: Feedback
    episodes: int
    shows_steps: bool
    shows_machine_state: bool
    world_rng: np.random.Generator
    noise_rng: np.random.Generator


def play_agent(agent: Agent, arena: Arena) -> Measured:
    solution, task, teller = arena.solution, arena.solution.task, Teller(arena.feedback)
    regret = np.empty(arena.episodes)
    scored, gap = None, 0.0
    for k in range(arena.episodes):
        policy = agent.plan()
        states, actions, labels, rewards = play(task, policy, arena.world_rng)
        if policy is not scored:
            scored, gap = policy, solution.checked_regret(solution.value - evaluate(task, policy))
        regret[k] = gap
        total, shown = teller.episode(rewards, arena.noise_rng)
        agent.update(Episode(states, actions, labels, total, shown if arena.shows_steps else None))
    return Measured(regret, np.zeros(arena.episodes), "exact")

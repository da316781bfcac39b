"""The loop that steps an agent, with the exact regret of every episode."""

from array import array
from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Floats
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


def play_agent(agent: Agent, arena: Arena) -> tuple[Measured, Floats | None]:
    """The regret, and the agent's certificates if it gave one for every episode."""
    solution, task, teller = arena.solution, arena.solution.task, Teller(arena.feedback)
    regret, certificates = np.empty(arena.episodes), array("d")
    scored, gap = None, 0.0
    for k in range(arena.episodes):
        policy = agent.plan()
        if isinstance(claimed := getattr(agent, "certificate", None), float):
            certificates.append(claimed)
        states, actions, labels, rewards = play(task, policy, arena.world_rng)
        if policy is not scored:
            scored, gap = policy, solution.checked_regret(solution.value - evaluate(task, policy))
        regret[k] = gap
        total, shown = teller.episode(rewards, arena.noise_rng)
        agent.update(Episode(states, actions, labels, total, shown if arena.shows_steps else None))
    certified = len(certificates) == len(regret) and np.isfinite(certificates).all()
    return Measured(regret, np.zeros(arena.episodes), "exact"), np.array(certificates) if certified else None

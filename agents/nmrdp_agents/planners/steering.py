"""Policies that make an episode spell a given word, once its neutral labels are dropped."""

from collections.abc import Collection, Iterator

import numpy as np

from gym_nmrdp.machine import MachineTables, automata
from gym_nmrdp.planning.backup import best_policy
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import World
from nmrdp_agents.protocol import no_memory

Word = tuple[int, ...]

TIE_BREAK = 1e-6  # the most chance that is given up for reward


def steer(
    world: World,
    horizon: int,
    neutral: Collection[int],
    words: Collection[Word],
    otherwise: MachineTables | None = None,
) -> tuple[Policy, float]:
    """The policy most likely to spell exactly one of `words`, and that chance.

    Once no word can be spelled any more, it earns what it can from the machine `otherwise`.
    """
    L = world.labelling.n_labels
    moves, reward, final = otherwise or MachineTables(no_memory(L), np.zeros((1, 1, L)), np.zeros(1))
    prefixes, rows = {word[:end] for word in words for end in range(len(word) + 1)}, moves.tolist()

    def successors(state: tuple[Word | None, int]) -> Iterator[tuple[Word | None, int]]:
        spelled, u = state
        for label, v in enumerate(rows[u]):
            longer = spelled if spelled is None or label in neutral else (*spelled, label)
            yield longer if longer in prefixes else None, v

    start: tuple[Word | None, int] = ((), 0)
    states, next_state = automata.explore(start, successors)
    done, u = np.array([(spelled in words, u) for spelled, u in states]).T
    scale = TIE_BREAK / (2 * (horizon * np.abs(reward).max() + np.abs(final).max()) or 1.0)
    goal = MachineTables(next_state, scale * np.ascontiguousarray(reward[:, u]), done + scale * final[u])
    policy, values = best_policy(world.outcomes, world.n_actions, goal, horizon, 1.0)
    return policy, float(world.initial @ values[0, :, 0])

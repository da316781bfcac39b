"""Where an episode can come to, whatever the policy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.world import World


class Frontier(NamedTuple):
    """The pairs of state and automaton state first met on some step, and every move that can follow them.

    Move i is the world's outcome `outcomes[i]`, taken in the automaton's state `sources[i]`.
    """

    states: Ints
    automaton_states: Ints
    outcomes: Ints
    sources: Ints


def frontiers(world: World, automaton: Ints, horizon: int) -> Iterator[Frontier]:
    """Breadth first through the product with an automaton [U, L], for up to `horizon` steps."""
    out, A, U = world.outcomes, world.n_actions, len(automaton)
    seen, points = np.zeros(world.n_states * U, dtype=bool), np.flatnonzero(world.initial) * U
    for _ in range(horizon):
        if not len(points):
            return
        seen[points] = True
        s, u = np.divmod(points, U)
        o, owner = world.outcomes_between(s * A, s * A + A - 1)
        yield Frontier(s, u, o, u[owner])
        points = out.next_state[o] * U + automaton[u[owner], out.label[o]]
        points = np.unique(points[~seen[points]])


def reachable(initial: Floats, sources: Ints, targets: Ints) -> Bools:
    """The states that any number of steps can lead to, along the edges from `sources` to `targets`."""
    ends = sources.astype(np.int32), targets.astype(np.int32)  # SciPy 1.14 takes no wider indices
    graph = scipy.sparse.csr_array((np.ones(len(sources)), ends), shape=(len(initial), len(initial)))
    distance = scipy.sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(initial), min_only=True)
    return np.isfinite(distance[0] if isinstance(distance, tuple) else distance)

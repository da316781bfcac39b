"""Which states of a world an episode can come to."""

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

from gym_nmrdp.arrays import Bools, Floats, Ints


def reachable(initial: Floats, sources: Ints, targets: Ints) -> Bools:
    """In any number of steps along the edges from `sources` to `targets`."""
    graph = scipy.sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(len(initial), len(initial)))
    distance = scipy.sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(initial), min_only=True)
    return np.isfinite(distance[0] if isinstance(distance, tuple) else distance)

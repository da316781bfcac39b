"""The prior over transition tables: short descriptions are likely."""

import math

import numpy as np

from gym_nmrdp.arrays import Ints
from gym_nmrdp.kernels import kernel

LOOP, COMMUTES, AS_PARENT, AS_BEFORE, NEW, OTHER = range(6)
STATE_NATS = 1.0
LOOPS_AT_FIRST = 4.0  # as if so many had been seen: in most machines most labels do nothing


@kernel
def description_length(next_state: Ints) -> float:
    """Minus the log prior of a table whose states are numbered breadth first.

    Each edge is described by the first of these that gives its target: it loops; it commutes with the edge that
    first led to its state, as in a product of machines; it goes where that parent state's does, as a hazard would;
    it goes where the label before does, as in a timer; it finds a new state; or its target is named. The code adapts:
    a kind is as cheap as it has been common, after the kind of the parent's edge. So a product pays for its factors
    and little more, and a label that never does anything is nearly free.
    """
    U, L = next_state.shape
    kinds, seen = np.zeros((U, L), np.int64), np.full((OTHER + 2, OTHER + 1), 0.5)
    seen[:, LOOP] = LOOPS_AT_FIRST
    parent, way_in, found, nats = np.zeros(U, np.int64), np.full(U, -1), 1, STATE_NATS * U
    for u in range(U):
        for label in range(L):
            target, aside = next_state[u, label], next_state[parent[u], label]
            if target == u:
                kind = LOOP
            elif target == found:
                kind, parent[target], way_in[target] = NEW, u, label
                found += 1
            elif aside < u and target == next_state[aside, way_in[u]]:
                kind = COMMUTES
            elif u > 0 and target == aside:
                kind = AS_PARENT
            elif label > 0 and target == next_state[u, label - 1]:
                kind = AS_BEFORE
            else:
                kind, nats = OTHER, nats + math.log(found)
            counts = seen[OTHER + 1 if label == way_in[u] else kinds[parent[u], label]]
            nats -= math.log(counts[kind] / counts.sum())
            counts[kind] += 1
            kinds[u, label] = kind
    return float(nats)

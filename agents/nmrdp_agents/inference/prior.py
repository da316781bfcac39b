"""The prior over transition tables: short descriptions are likely."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import inline_kernel, kernel

NEW, COMMUTES, AS_PARENT, BACK, AS_ABOVE, AS_BEFORE, NAMED, KINDS = range(8)
LOOPED, WAY_IN, NO_PARENT = range(KINDS, KINDS + 3)  # with the kinds, what a label can have done in the parent state
LOOPS_AT_FIRST = 0.7  # in most machines most labels do nothing
FIRST_COUNT = 2.0  # a chance at first counts as so many edges seen


@kernel
def description_length(next_state: Ints) -> float:
    """Minus the log prior of a table whose states are numbered breadth first.

    An edge loops, or one of these rules gives its target: it finds a new state; it commutes with the edge that first
    led to its state, as in a product of machines; it goes where that parent state's does, as a hazard would; it goes
    back to the parent, as in a stack; it goes where its label last led, as a reset would; it goes where the label
    before led, as in a timer; or its target is named.

    The code adapts. A choice is as cheap as it has been common, for this label and for all, after what the label did
    in the parent state. So a product pays for its factors and little more, and a label that never does anything is
    nearly free.
    """
    U, L = next_state.shape
    moved, ruled = np.zeros((4, L + 2, 2)), np.zeros((KINDS + 3, L + 1, KINDS))
    kinds, parent, way_in, above = np.full((U, L), LOOPED), np.zeros(U, np.int64), np.full(U, -1), np.full(L, -1)
    shares, found, nats = np.empty(KINDS), 1, 0.0
    for u in range(U):
        before = -1
        for label in range(L):
            target, aside = next_state[u, label], next_state[parent[u], label] if u else -1
            did = WAY_IN if label == way_in[u] else kinds[parent[u], label] if u else NO_PARENT
            chance = _moving(moved[max(did - LOOPED + 1, 0)], label, L + (above[label] >= 0), target != u)
            if target != u:
                swapped = next_state[aside, way_in[u]] if 0 <= aside < u else -1
                guesses = found, swapped, aside, parent[u], above[label], before
                chance *= _leading(ruled[did], label, guesses, u, target, shares)
                kinds[u, label], above[label], before = shares.argmax(), target, target
                if target == found:
                    parent[target], way_in[target], found = u, label, found + 1
            nats -= math.log(chance)
    return float(nats)


@inline_kernel
def _moving(counts: Floats, label: int, alike: int, moves: bool) -> float:
    """The chance that an edge `moves`, or loops. Counts it for its label, and for those `alike` in being used."""
    chance = 1 - LOOPS_AT_FIRST if moves else LOOPS_AT_FIRST
    for row in (alike, label):
        chance = (counts[row, int(moves)] + FIRST_COUNT * chance) / (counts[row, 0] + counts[row, 1] + FIRST_COUNT)
        counts[row, int(moves)] += 1
    return chance


@inline_kernel
def _leading(counts: Floats, label: int, guesses: tuple[int, ...], u: int, target: int, shares: Floats) -> float:
    """The chance of this target, if the edge moves. The rules that give it get `shares` of one count."""
    found, seen, offered = guesses[NEW], counts[-1].sum(), 0.0
    for kind in range(KINDS):
        weight = counts[label, kind] + FIRST_COUNT * (counts[-1, kind] + FIRST_COUNT / KINDS) / (seen + FIRST_COUNT)
        if kind == NAMED:
            offers, share = found > 1, (target < found) / max(found - 1, 1)
        else:
            offers, share = guesses[kind] not in (-1, u), 1.0 * (guesses[kind] == target)
        offered, shares[kind] = offered + weight * offers, weight * share
    total = shares.sum()
    for kind in range(KINDS):
        counts[label, kind] += shares[kind] / total
        counts[-1, kind] += shares[kind] / total
    return float(total / offered)

"""The changes that a `sketch` should try next.

A large machine has tens of thousands of small changes, and a random one hardly ever gains. But one backward pass over
a word gives what each of its suffixes would pay from each state, and with that its total if any one step had led
anywhere else. So a pass over the words rates all the changes at once. The rating is exact for readings that meet a
change only once, and the walk checks it on all of them.

A change has a place, which is an edge and a letter, and a new target. With letter 0 the edge itself goes to that
target. With another, the edge gets its own copy of its state, from which the letter does. Edge 0 of a state stands for
all ways into it, so that change merges the state into the target.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import vector_kernel
from nmrdp_agents.inference.moves import numbered
from nmrdp_agents.inference.sketch_walk import PAY, PAY_BITS, TARGET, Scoring, Words

DOUBT_NATS = 5.0  # a change is tried if it is rated to lose less, and a reward changes with it if that gains more
MAX_PLACES, MAX_LOOPS = 8191, 8  # with many labels, these bound the places rated and the steps back to their edges

Singles = NDArray[np.float32]


def hints(edges: Ints, totals: Floats, words: Words, scoring: Scoring, chosen: Ints) -> Ints:
    """Rows of an edge, a letter, and a target plus a rise in reward, likeliest first. They are rated on the `chosen`
    readings. `edges` [U, width] is as the walk holds it, and gives these `totals`."""
    totals, width = totals - words.weight @ totals / scoring.scores, edges.shape[1]
    cross, square = float(words.weighted_scores @ totals), float(words.weight @ totals**2)
    if cross <= 1e-6 * math.sqrt(square * scoring.squares):  # rewards that explain nothing have no unit
        return np.zeros((0, 3), np.int64)
    slope, (table, states) = cross / square, numbered((edges & TARGET) // width, 0)
    errors, paid = words.weighted_scores / words.weight / slope - totals, edges[states] >> PAY_BITS
    places, uses, left, saved = rated(table, paid, words, errors, chosen)
    nats = scoring.evidence * slope**2 / max(scoring.squares - cross * slope, scoring.least) * len(totals) / len(chosen)

    (u, x, y), rows = np.unravel_index(places, (len(table), width, width)), np.arange(len(places))
    here, merges = np.where(y > 0, table[u, x], u), x == 0
    old = table[here, np.where(y > 0, y, x)]
    repaid = np.maximum(left**2 * (nats * ~merges / uses).astype(np.float32)[:, None] - DOUBT_NATS, 0)
    gains = np.float32(nats) * saved + repaid
    gains[rows, old] = np.where(repaid[rows, old] > 0, gains[rows, old], -np.inf)
    gains[rows, here] += scoring.price  # a loop is free
    v, moving = gains.argmax(axis=1), (table != np.arange(len(table))[:, None]).sum(axis=1)
    gain = gains[rows, v] + scoring.price * np.where(merges, moving[u], (old != here) - 1)
    rise = np.where(repaid[rows, v] > 0, left[rows, v] / uses, 0).astype(np.int64)
    found = np.column_stack([states[u] * width + x, y, states[v] * width + rise * PAY])
    return found[np.argsort(-gain)[: np.count_nonzero(gain > -DOUBT_NATS)]]


@vector_kernel
def rated(table: Ints, paid: Ints, words: Words, errors: Floats, chosen: Ints) -> tuple[Ints, Floats, Singles, Singles]:
    """The places that the words pass, and the weight of those that do. Then for each target [places, U] the sum of
    their errors, and the fall in their squared errors, if the first pass had led there."""
    (U, width), (_, sides, T) = table.shape, words.letters.shape
    slots = min(U * width * width, MAX_PLACES)
    places, passer, uses = np.full(slots, -1), np.full(slots, -1), np.zeros(slots)
    left, saved = np.zeros((slots, U), np.float32), np.zeros((slots, U), np.float32)
    leads_to, pays = table.T.copy().astype(np.uint32), paid.T.copy().astype(np.float32)
    rest, path = np.zeros((T + 1, U), np.float32), np.empty(T, np.int64)
    for word in range(len(chosen) * sides):
        n, side = chosen[word // sides], word % sides
        letters, length, weight = words.letters[n, side], words.lengths[n, side], np.float32(words.weight[n])
        error, u, entered = np.float32(errors[n] if side == sides - 1 else -errors[n]), 0, 0
        rest[length] = 0
        for t in range(length - 1, 0, -1):
            for v in range(U):
                rest[t, v] = pays[letters[t], v] + rest[t + 1, leads_to[letters[t], v]]
        for t in range(length):
            target, path[t], first = table[u, letters[t]], u * width + letters[t], max(entered, t - MAX_LOOPS)
            owed = error + rest[t + 1, target]
            for i in range(first, t + 1 + (target != u)):
                place = path[i] * width + letters[t] * (i < t) if i <= t else target * width * width
                slot = np.uint32(place) % np.uint32(slots)
                if passer[slot] != word and places[slot] in (-1, place):
                    places[slot], passer[slot], uses[slot] = place, word, uses[slot] + weight
                    for v in range(U):
                        after = owed - rest[t + 1, v]
                        left[slot, v] += weight * after
                        saved[slot, v] += weight * (error * error - after * after)
            u, entered = target, t if target != u else entered
    passed = np.flatnonzero(places >= 0)
    return places[passed], uses[passed], left[passed], saved[passed]

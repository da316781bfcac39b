"""A candidate machine is one or more transition tables that read the word side by side. Their rewards add up.

Independent goals thus cost the sum of their descriptions, and a reward of one is learned once for all states of the
others.
"""

import math

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from nmrdp_agents.inference.prior import description_length

Factors = tuple[Ints, ...]

STATE_NATS = 1.0  # keeps a fit to a log from spare states. An agent charges nothing, since it can test them


def size(factors: Factors) -> int:
    """The number of states of their product, reachable or not."""
    return math.prod(map(len, factors))


def description(factors: Factors, state_nats: float = STATE_NATS) -> float:
    """Minus their log prior, and a charge for each state."""
    return sum(description_length(table) + state_nats * len(table) for table in factors)


def product(factors: Factors) -> tuple[Ints, Ints]:
    """Their one table [U, L], numbered breadth first, and the state [U, F] that each factor is in."""
    return _product(np.concatenate(factors), np.array(list(map(len, factors))))


@kernel
def _product(stacked: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    most, L = sizes.prod(), stacked.shape[1]
    table, states, number = np.empty((most, L), np.int64), np.zeros((most, len(sizes)), np.int64), np.full(most, -1)
    number[0], count, u, targets = 0, 1, 0, np.empty(len(sizes), np.int64)
    while u < count:
        for label in range(L):
            first, code = 0, 0
            for f in range(len(sizes)):
                targets[f] = stacked[first + states[u, f], label]
                first, code = first + sizes[f], code * sizes[f] + targets[f]
            if number[code] < 0:
                for f in range(len(sizes)):
                    states[count, f] = targets[f]
                number[code], count = count, count + 1
            table[u, label] = number[code]
        u += 1
    return table[:count], states[:count]


def rewards(weights: Floats, factors: Factors) -> tuple[list[Floats], Floats, Floats]:
    """What weights on `Sample.features` stand for: each factor's edge rewards with `final` as a last column
    [U, L + 1], the rewards [L] that need no state, and the weights left over."""
    L, paid = factors[0].shape[1], []
    for table in factors:
        U = len(table)
        own, moving, weights = np.split(weights, [U * (L + 2), U * (L + 2) + L])
        own = own.reshape(L + 2, U)
        edges = own[:L].reshape(U, L) + own[L + 1, :, None] + moving * (table != np.arange(U)[:, None])
        paid.append(np.column_stack([edges, own[L]]))
    return paid, weights[0] + weights[1 : L + 1], weights[L + 1 :]


def n_features(factors: Factors) -> int:
    """Without the covariates."""
    L = factors[0].shape[1]
    return int(sum(map(len, factors)) * (L + 2) + len(factors) * L + 1 + L)

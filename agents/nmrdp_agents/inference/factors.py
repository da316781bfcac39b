"""A candidate machine is one or more transition tables that read the word side by side. Their rewards add up.

Independent goals thus cost the sum of their descriptions, and a reward of one is learned once for all states of the
others.
"""

import math

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from nmrdp_agents.inference.moves import numbered
from nmrdp_agents.inference.prior import description_length

Factors = tuple[Ints, ...]


def size(factors: Factors) -> int:
    """The number of states of their product, reachable or not."""
    return math.prod(map(len, factors))


def description(factors: Factors) -> float:
    """Minus their log prior."""
    return sum(map(description_length, factors))


def product(factors: Factors) -> tuple[Ints, tuple[Ints, ...]]:
    """Their one table, and for each factor the state that it is in."""
    table = factors[0]
    for other in factors[1:]:
        table = (table[:, None] * len(other) + other).reshape(-1, table.shape[1])
    table, order = numbered(table, 0)
    return table, np.unravel_index(order, list(map(len, factors)))


def rewards(weights: Floats, factors: Factors) -> tuple[list[Floats], Floats]:
    """What weights on `Sample.features` stand for: each factor's edge rewards with `final` as a last column
    [U, L + 1], and the weights left over. The first factor gets the rewards that need no state."""
    L, paid = factors[0].shape[1], []
    for table in factors:
        U = len(table)
        own, moving, weights = np.split(weights, [U * (L + 2), U * (L + 2) + L])
        own = own.reshape(L + 2, U)
        edges = own[:L].reshape(U, L) + own[L + 1, :, None] + moving * (table != np.arange(U)[:, None])
        paid.append(np.column_stack([edges, own[L]]))
    paid[0][:, :L] += weights[0] + weights[1 : L + 1]
    return paid, weights[L + 1 :]


def n_features(factors: Factors) -> int:
    """Without the covariates."""
    L = factors[0].shape[1]
    return int(sum(map(len, factors)) * (L + 2) + len(factors) * L + 1 + L)

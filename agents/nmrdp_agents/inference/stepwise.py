"""Stepwise least squares, which keeps the features that are worth their description length."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel, vector_kernel
from nmrdp_agents.inference.sample import Counts

NOISE_FLOOR = 1e-3  # scores come in units of about their spread, and errors this small count as none
MAX_TERMS = 256


@vector_kernel
def _sums(features: Counts, weight: Floats, weighted_scores: Floats) -> Floats:
    sums = np.zeros((3, features.shape[1]))
    total, square, cross = sums[0], sums[1], sums[2]
    for n in range(len(features)):
        times, score = weight[n], weighted_scores[n]
        for j in range(len(total)):
            x = np.float64(features[n, j])
            total[j] += times * x
            square[j] += times * x * x
            cross[j] += score * x
    return sums


@vector_kernel
def _covariances(features: Counts, weight: Floats, sums: Floats, count: float, term: int, out: Floats) -> None:
    """Most readings lack the term. The others are taken four at a time, which saves most writes to `out`."""
    having, shares, m = np.zeros(len(features) + 3, np.uint32), np.zeros(len(features) + 3), 0
    for n in range(len(features)):
        having[m], shares[m] = n, weight[n] * features[n, term]
        m += features[n, term] != 0
    mean = sums[0, term] / count
    for j in range(len(out)):
        out[j] = -mean * sums[0, j]
    for i in range(0, m, 4):
        a, b, c, d = having[i], having[i + 1], having[i + 2], having[i + 3]
        p, q, r, s = shares[i], shares[i + 1], shares[i + 2], shares[i + 3]
        for j in range(len(out)):
            out[j] += p * features[a, j] + q * features[b, j] + r * features[c, j] + s * features[d, j]


@kernel
def _evidence(squares: float, terms: int, count: float, offered: int, least_variance: float) -> float:
    free = max(count - terms - 1, 0.5)
    variance = max(squares / free, least_variance)
    return -0.5 * (free * math.log(variance) + squares / variance) - terms * term_nats(offered, count)


@kernel
def term_nats(offered: int, count: float) -> float:
    """The description length of one term: which feature it is, and its weight."""
    return math.log(offered * math.sqrt(count) / 2)


@kernel
def _sweep(row: Floats, term: int, others: Floats, variance: Floats, cross: Floats) -> float:
    """Takes a term into the regression, or out if it is in. Returns the fall in squared error.

    This is the sweep operator on the covariance matrix, of which only the terms' rows, the diagonal (`variance`) and
    the scores' column (`cross`) are held. For a term, `cross` is then its weight, and `variance` is negative.
    """
    pivot, explained = row[term], cross[term]
    inverse = 1 / pivot
    for other in others:
        share = other[term] * inverse
        for j in range(len(row)):
            other[j] -= share * row[j]
        other[term] = share if pivot > 0 else -share
    for j in range(len(row)):
        variance[j] -= row[j] * row[j] * inverse
        cross[j] -= row[j] * explained * inverse
        row[j] *= abs(inverse)
    row[term], variance[term], cross[term] = -inverse, -inverse, explained * abs(inverse)
    return float(explained**2 * inverse)


@kernel
def _as_swept(row: Floats, term: int, rows: Floats, terms: Ints) -> None:
    """Turns the covariances of a new term into its row of the swept matrix."""
    shares = row[terms]
    for i in range(len(terms)):
        for j in range(len(row)):
            row[j] -= shares[i] * rows[i, j]
    for i in range(len(terms)):
        row[terms[i]] = rows[i, term]


@kernel
def _strongest(variance: Floats, cross: Floats, raw_squares: Floats, sign: float) -> tuple[int, float]:
    """The feature that would cut the squared error most, and by how much, with a weight not against `sign`."""
    term, gain = -1, 0.0
    for j in range(len(cross)):  # of equals the first wins, so a factor's edges go before its other rows
        stronger = cross[j] ** 2 > (1 + 1e-9) * gain * variance[j]
        if stronger and variance[j] > 1e-9 * raw_squares[j] and sign * cross[j] >= 0:
            term, gain = j, cross[j] ** 2 / variance[j]
    return term, gain


@kernel
def select(
    features: Counts, weight: Floats, weighted_scores: Floats, count: float, squares: float, least: float
) -> tuple[float, float, Ints, Floats, float]:
    """What enters a state leaves it, so many sets of edges give the same totals. A greedy choice tends to find a
    long one, which takes back with some terms what it paid with others. So terms of the first one's sign go first."""
    d = features.shape[1]
    most = min(MAX_TERMS, d, int(count) - 1)
    sums = _sums(features, weight, weighted_scores)
    rows, terms = np.empty((most, d)), np.empty(most, np.int64)
    variance, cross = sums[1] - sums[0] ** 2 / count, sums[2].copy()
    best, kept_squares, kept, weights = _evidence(squares, 0, count, d, least), squares, terms[:0].copy(), np.zeros(0)
    k, sign, in_vain = 0, 0.0, 0
    while k < most and in_vain < 2 and squares > 1e-3 * NOISE_FLOOR**2:
        term, gain = _strongest(variance, cross, sums[1], sign)
        if _evidence(max(squares - gain, 0.0), k + 1, count, d, least) <= best:
            term, gain = _strongest(variance, cross, sums[1], 0.0)
        # One feature is tried past the best set: some help in pairs.
        if term < 0 or (in_vain and _evidence(max(squares - gain, 0.0), k + 1, count, d, least) <= best):
            break
        _covariances(features, weight, sums, count, term, rows[k])
        _as_swept(rows[k], term, rows, terms[:k])
        sign, terms[k] = sign if k else np.sign(cross[term]), term
        squares, k = max(squares - _sweep(rows[k], term, rows[:k], variance, cross), 0.0), k + 1
        evidence = _evidence(squares, k, count, d, least)
        while k > 1:  # drop the terms that the new one has made needless
            weakest, rise = 0, np.inf
            for i in range(k - 1):
                if -(cross[terms[i]] ** 2) / variance[terms[i]] < rise:
                    weakest, rise = i, -(cross[terms[i]] ** 2) / variance[terms[i]]
            if _evidence(squares + rise, k - 1, count, d, least) <= evidence:
                break
            k, term, row = k - 1, terms[weakest], rows[weakest].copy()
            for i in range(weakest, k):
                terms[i] = terms[i + 1]
                for j in range(d):
                    rows[i, j] = rows[i + 1, j]
            squares -= _sweep(row, term, rows[:k], variance, cross)
            evidence = _evidence(squares, k, count, d, least)
        in_vain += 1
        if evidence > best + 1e-6:
            best, kept_squares, kept, weights, in_vain = evidence, squares, terms[:k].copy(), cross[terms[:k]], 0
    offset = 0.0
    for i in range(len(kept)):
        offset += weights[i] * sums[0, kept[i]] / count
    return best, kept_squares, kept, weights, offset

"""Optimal design: how to mix policies so that a regression learns about all of them."""

import numpy as np

from gym_nmrdp.arrays import Floats

MAX_ITERATIONS, TOLERANCE = 300, 0.05


def optimal_design(moments: Floats) -> Floats:
    """Weights [N] that maximise log det sum_i w_i M_i, for moments [N, d, d], by Frank-Wolfe.

    At the optimum every trace(Lambda^-1 M_i) is at most the rank. This stops within 5% of that.
    """
    values, vectors = np.linalg.eigh(moments.mean(axis=0))
    spanned = values > 1e-10 * values.max()
    basis, rank = vectors[:, spanned] / np.sqrt(values[spanned]), int(spanned.sum())
    whitened = basis.T @ moments @ basis
    weights, mixed = np.full(len(moments), 1 / len(moments)), np.eye(rank)
    steps = 0.5 ** np.arange(1, 20)
    for _ in range(MAX_ITERATIONS):
        inverse = np.linalg.inv(mixed)
        leverage = whitened.reshape(len(moments), -1) @ inverse.ravel()
        worst = int(leverage.argmax())
        if leverage[worst] <= (1 + TOLERANCE) * rank:
            break
        ratios = np.linalg.eigvals(inverse @ whitened[worst]).real
        step = steps[np.log1p(np.outer(steps, ratios - 1)).sum(axis=1).argmax()]
        weights, mixed = (1 - step) * weights, (1 - step) * mixed + step * whitened[worst]
        weights[worst] += step
    return weights

"""How far, in KL divergence from the frequencies seen, a row's true law may be. Each radius holds at all times."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats
from gym_nmrdp.kernels import kernel


def optimism_radii(visits: Floats, n_backups: int, delta: float) -> Floats:
    """Theorem F: enough to cover the mean of one fixed function for each of `n_backups` points (h, s, u)."""
    return (math.log(n_backups / delta) + 0.5 * np.log(np.pi * (visits + 0.5))) / np.maximum(visits, 1)


@kernel
def law_radii(tally: Floats, n_outcomes: int, delta: float) -> Floats:
    """The certificate's: enough to hold the whole law of every row of `tally`, which has `n_outcomes` at most.

    It is the log ratio of the best likelihood to a mixture over supports, so it grows only with the outcomes seen.
    """
    radii = np.zeros(len(tally))
    for row in range(len(tally)):
        n, m, nats = tally[row].sum(), 0, math.log(len(tally) / delta)
        for count in tally[row]:
            if count > 0:
                m += 1
                nats += count * math.log(count / n) - math.lgamma(count + 0.5) + math.lgamma(0.5)
                nats += math.log((n_outcomes - m + 1) / m)
        if m > 0:
            radii[row] = (nats + math.log(m * (m + 1)) + math.lgamma(n + m / 2) - math.lgamma(m / 2)) / n
    return radii

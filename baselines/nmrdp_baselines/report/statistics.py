"""Estimates across seeds."""

from collections.abc import Callable

import numpy as np

from gym_nmrdp.arrays import Floats

RESAMPLES = 2000
TAILS = (0.025, 0.975)


def resampled_means(samples: Floats) -> Floats:
    """Bootstrap means [RESAMPLES, ...] of samples [seeds, ...], the same ones every time."""
    n = len(samples)
    weights = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), size=RESAMPLES) / n
    return weights @ samples


def interval(samples: Floats, statistic: Callable[[Floats], Floats] = np.asarray) -> tuple[Floats, Floats, Floats]:
    """A statistic of the mean across seeds, and its 95% percentile bootstrap interval (NaN for one seed)."""
    estimate = statistic(samples.mean(axis=0))
    if len(samples) < 2:
        return estimate, estimate * np.nan, estimate * np.nan
    low, high = np.quantile(statistic(resampled_means(samples)), TAILS, axis=0)
    return estimate, low, high

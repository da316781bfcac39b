"""Estimates across seeds, with 95% intervals. An interval is NaN where there is one seed."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from gym_nmrdp.arrays import Floats, Ints

RESAMPLES = 2000
TAILS = (0.025, 0.975)

Estimate = tuple[float, float, float]  # the value, and the ends of its interval


@lru_cache(maxsize=16)
def _bootstrap_weights(n: int) -> Floats:
    return np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), size=RESAMPLES) / n


@lru_cache(maxsize=16)
def _distinct_weights(sizes: frozenset[int]) -> tuple[dict[int, Floats], Ints]:
    """Few seeds have few distinct resamples. Returns their weights for each size, after those of the mean, and
    the row of each resample."""
    weights = {n: _bootstrap_weights(n) for n in sizes}
    _, first, which = np.unique(np.hstack([*weights.values()]), axis=0, return_index=True, return_inverse=True)
    return {n: np.vstack([np.full(n, 1 / n), own[first]]) for n, own in weights.items()}, which.ravel() + 1


def interval(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean of samples [seeds, ...], and its percentile bootstrap interval."""
    estimate = samples.mean(axis=0)
    if len(samples) < 2:
        return estimate, estimate * np.nan, estimate * np.nan
    means = np.sort(samples.T @ _bootstrap_weights(len(samples)).T)  # far faster than np.quantile on many columns
    low, high = (means[..., round(tail * (RESAMPLES - 1))] for tail in TAILS)
    return estimate, low, high


def exponent(x: Ints | Floats, samples: Sequence[Floats]) -> Estimate:
    """The least-squares slope of log mean against log x, given the seeds' values at each x. NaN if a mean is zero."""
    if len(x) < 2:
        return np.nan, np.nan, np.nan
    centred = np.log(x) - np.log(x).mean()
    weights, which = _distinct_weights(frozenset(map(len, samples)))
    means = np.array([weights[len(own)] @ own for own in samples])
    slopes = centred @ np.log(np.where(means > 0, means, np.nan)) / (centred @ centred)
    low, high = np.quantile(slopes[which], TAILS) if min(map(len, samples)) > 1 else (np.nan, np.nan)
    return float(slopes[0]), float(low), float(high)


def paired(differences: Floats) -> Estimate:
    """The mean, with Student's interval, which unlike the bootstrap's allows for there being few seeds."""
    n, mean = len(differences), float(differences.mean())
    reach = np.nan if n < 2 else float(stdtrit(n - 1, TAILS[1]) * differences.std(ddof=1) / np.sqrt(n))
    return mean, mean - reach, mean + reach


def interquartile_mean(tasks: Sequence[Floats]) -> Estimate:
    """The mean of the middle half of the runs, where each task weighs the same. Seeds are resampled within tasks."""
    rng = np.random.default_rng(0)
    weights = np.concatenate([np.full(len(runs), 1 / len(runs) / len(tasks)) for runs in tasks])
    values = np.hstack([np.vstack([runs, rng.choice(runs, (RESAMPLES, len(runs)))]) for runs in tasks])
    order = values.argsort(axis=1)
    shares = np.diff(np.clip(weights[order].cumsum(axis=1), 0.25, 0.75), prepend=0.25)
    means = 2 * (shares * np.take_along_axis(values, order, axis=1)).sum(axis=1)
    low, high = np.quantile(means[1:], TAILS) if min(map(len, tasks)) > 1 else (np.nan, np.nan)
    return float(means[0]), float(low), float(high)

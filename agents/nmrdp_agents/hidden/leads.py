"""Prizes that were seldom won, and so are worth following up."""

import numpy as np

from gym_nmrdp.arrays import Floats
from nmrdp_agents.inference.evidence import Fit, most_deviations
from nmrdp_agents.inference.sample import Sample
from nmrdp_agents.inference.stepwise import NOISE_FLOOR


def leads(fit: Fit, sample: Sample, noise: float) -> Floats:
    """Each score's share of rare rewards. A term's weight is shared among the scores that it is in, and those far
    above what `fit` explains share their excess."""
    used, errors = sample.features(fit.factors)[:, fit.terms].T > 0, sample.mean - fit.predict(sample)
    windfalls = errors > most_deviations(len(sample)) * max(fit.error, noise, NOISE_FLOOR)
    shares = np.maximum(fit.weights, 0) / np.maximum(used.sum(axis=1), 1)
    return np.asarray(shares @ used + windfalls * errors / max(windfalls.sum(), 1))

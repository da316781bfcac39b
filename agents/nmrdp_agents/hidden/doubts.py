"""Where the likeliest machine may be wrong in a way that would pay: rival machines, and prizes that were seldom won."""

from collections.abc import Callable, Iterator

import numpy as np

from gym_nmrdp.arrays import Floats
from nmrdp_agents.inference.evidence import Fit, most_deviations
from nmrdp_agents.inference.factors import Factors
from nmrdp_agents.inference.moves import renumbered
from nmrdp_agents.inference.sample import Sample
from nmrdp_agents.inference.search import Search, posterior
from nmrdp_agents.inference.stepwise import NOISE_FLOOR

RIVALS = 64


def contenders(
    search: Search, values: Callable[[list[Fit]], Floats], episodes_left: int, rng: np.random.Generator
) -> tuple[list[Fit], Floats]:
    """The likeliest machines and the most promising, and what to add to the log of each one's chance to be drawn.

    One episode tests a machine, and if it is right its better policy pays for the rest of the run. So its chance is
    multiplied by one more than that gain, in spans. `values` gives each machine's optimal value.
    """
    search.consider([search.best[0].factors, *_other_sequels(search.best[0], rng)])
    fits, count = search.leaders(RIVALS), len(search.best)
    value = values(fits)
    promise = np.log1p(episodes_left * np.maximum(value - value[0], 0))
    kept = np.union1d(np.arange(count), np.argsort(-promise - list(map(posterior, fits)))[:count])
    return [fits[i] for i in kept], promise[kept]


def _other_sequels(fit: Fit, rng: np.random.Generator) -> Iterator[Factors]:
    """With one paying edge led elsewhere. The data say least about what follows a prize, such as whether it repeats."""
    edges = [paid[:, :-1] for paid in fit.by_factor()[0]]
    changes = [
        (which, u, label, target)
        for which, paid in enumerate(edges)
        for u, label in np.argwhere(paid > np.median(paid, axis=1, keepdims=True))
        for target in range(len(paid))
    ]
    for which, u, label, target in (changes[i] for i in rng.permutation(len(changes))[:RIVALS]):
        table = fit.factors[which].copy()
        table[u, label] = target
        yield *fit.factors[:which], renumbered(table, 0), *fit.factors[which + 1 :]


def leads(fit: Fit, sample: Sample, noise: float) -> Floats:
    """Each score's share of rare rewards. A term's weight is shared among the scores that it is in, and those far
    above what `fit` explains share their excess."""
    used, errors = sample.features(fit.factors)[:, fit.terms].T > 0, sample.mean - fit.predict(sample)
    windfalls = errors > most_deviations(len(sample)) * max(fit.error, noise, NOISE_FLOOR)
    shares = np.maximum(fit.weights, 0) / np.maximum(used.sum(axis=1), 1)
    return np.asarray(shares @ used + windfalls * errors / max(windfalls.sum(), 1))

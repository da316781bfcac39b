"""A run's running sums at a few hundred of its episodes, from which every curve is drawn."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gym_nmrdp import InputError
from gym_nmrdp.arrays import Floats, Ints, frozen
from nmrdp_baselines.experiment.result import Result

EVEN_POINTS, EARLY_POINTS = 200, 12


@lru_cache(maxsize=64)
def checkpoints(last: int) -> Ints:
    """Evenly spaced, with more at the start for logarithmic axes."""
    even = np.linspace(0, last, EVEN_POINTS + 1)[1:]
    return frozen(np.unique(np.ceil([*np.geomspace(1, max(even[0], 1), EARLY_POINTS), *even]).astype(np.int64)))


class Sums(NamedTuple):
    """Each starts at 0, and is None if the run does not have it."""

    episodes: Floats
    steps: Floats | None
    regret: Floats | None
    earned: Floats | None
    certificate: Floats | None

    @staticmethod
    def of(result: Result) -> Sums:
        ends = checkpoints(len(result.regret)) - 1
        if result.steps is not None and np.ptp(result.steps):
            ends = np.union1d(ends, result.steps.cumsum().searchsorted(checkpoints(int(result.steps.sum()))))
        regret = None if result.estimator == "returns" else result.regret
        each = result.steps, regret, result.earned, result.certificate
        return Sums(np.append(0.0, ends + 1), *(None if x is None else np.append(0.0, x.cumsum()[ends]) for x in each))

    def get(self, name: str) -> Floats:
        if (found := getattr(self, name)) is None:
            raise InputError(f"some of these runs have no record of their {name}")
        return np.asarray(found)


def read_off(runs: Iterable[Sums], name: str, along: str, at: Floats | Ints) -> Floats:
    """[runs, len(at)]: one sum, where another has these values."""
    return np.array([np.interp(at, run.get(along), run.get(name)) for run in runs])


def common_length(runs: Iterable[Sums], along: str) -> int:
    return int(min(run.get(along)[-1] for run in runs))

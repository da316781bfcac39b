"""Which scores or compared pairs are held out of a fit."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp import InputError
from gym_nmrdp.arrays import Ints

MIN_SCORES, HELD_OUT_SHARE = 10, 0.2


class Split(NamedTuple):
    """Row numbers. Held rows that have the same number in `groups` are not independent."""

    held: Ints
    used: Ints
    groups: Ints


def split_scores(count: int, seed: int) -> Split:
    _check_enough(count, "scores")
    held, used = np.split(np.random.default_rng(seed).permutation(count), [round(HELD_OUT_SHARE * count)])
    return Split(held, used, held)


def split_pairs(pairs: Ints, seed: int) -> Split:
    """Holds out some episodes, with every pair that they are in. A model could otherwise do well by knowing the
    episodes by heart. One that is in many of the pairs, as a common reference is, is the last to go."""
    distinct, rows = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)
    _check_enough(len(distinct), "different pairs")
    wanted, degrees = HELD_OUT_SHARE * len(distinct), np.bincount(distinct.ravel())
    turns = np.lexsort((np.random.default_rng(seed).random(len(degrees)), degrees > wanted)).argsort()
    _, groups, sizes = np.unique(turns[distinct].min(axis=1), return_inverse=True, return_counts=True)
    groups = groups[rows.ravel()]
    is_held = groups <= max(int(sizes.cumsum().searchsorted(wanted)), 1)  # a standard error needs two groups
    return Split(np.flatnonzero(is_held), np.flatnonzero(~is_held), groups[is_held])


def _check_enough(count: int, what: str) -> None:
    if count < MIN_SCORES:
        raise InputError(f"holding some out needs at least {MIN_SCORES} {what}, not {count}")

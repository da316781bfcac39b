"""NMRDP-Lock-v0, the instance behind the lower bound. The difficulty: nothing to learn from but the whole word."""

import string

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP


def lock(letters: int = 2, length: int = 5, gap: float = 1.0, code_seed: int = 0) -> NMRDP:
    """Guess a secret word, one letter a step.

    There is one state, and the actions are the labels. The horizon is `length`. The secret word pays `gap`, on
    its last letter, and no other word pays.
    """
    letters, length = checks.integer("letters", letters, 2, 26), checks.integer("length", length, 1, 10_000)
    gap = checks.number("gap", gap, 0, strict=True)
    rng = np.random.RandomState(checks.integer("code_seed", code_seed, 0, 2**32 - 1))  # a stream that NumPy keeps fixed
    code = rng.randint(letters, size=length)
    next_state, reward = np.full((length + 1, letters), length), np.zeros((length + 1, letters))
    next_state[np.arange(length), code] = np.arange(1, length + 1)
    reward[length - 1, code[-1]] = gap
    machine, alphabet = RewardMachine(next_state, reward), string.ascii_lowercase[:letters]
    return NMRDP(np.ones((1, letters, 1)), [1], [np.arange(letters)], machine, length, alphabet=alphabet)

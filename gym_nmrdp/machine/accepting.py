"""How an automaton's accepting states become reward."""

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.machine import RewardMachine

PAY = ("end", "first", "every")


def paying(next_state: Ints, worth: Bools | Floats, pay: str) -> RewardMachine:
    """A state's `worth` is paid if the episode ends there, on first entering one that has any, or on every entry."""
    if pay == "end":
        return RewardMachine(next_state, np.zeros(next_state.shape), worth)
    reward = worth[next_state]
    if pay == "every":
        return RewardMachine(next_state, reward)
    paid, one_more_row = len(next_state), ((0, 1), (0, 0))
    moves = np.pad(np.where(reward != 0, paid, next_state), one_more_row, constant_values=paid)
    return RewardMachine(moves, np.pad(reward, one_more_row)).minimised()

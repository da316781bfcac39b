"""How much larger a prize the reward range would allow than the best that is known."""

import numpy as np

from gym_nmrdp.arrays import Bools
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.protocol import Setting

MOST_DOUBT = 30.0  # the room may also be that of a loose bound


def doubt_of_prizes(machine: MachineTables, setting: Setting, heeded: Bools) -> float:
    """The room above the best prize, in such prizes, counts twice: a larger one is likelier, and would gain more.

    A prize is what an edge pays above the usual, or below it: totals may not tell a prize for the right label from a
    cost for the wrong ones.
    """
    paid, base = machine.gains(), machine.reward[:, 0, 0]
    top = setting.scaled_reward(setting.reward_range[1]) - (base.max() - base[0])  # the best-paid pair must fit too
    usual = np.median(paid)
    prize = np.max(np.abs(paid - usual) * heeded)
    room = top - usual - prize
    return 1.0 if room <= prize else float(room**2 / max(prize**2, room**2 / MOST_DOUBT))

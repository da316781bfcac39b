"""What a machine pays for, and how much more the reward range would allow."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Bools, Floats
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.protocol import Setting

MOST_DOUBT = 30.0  # the room may also be that of a loose bound


class Prizes(NamedTuple):
    """In spans. An edge pays `excess` [U, L] above the `usual`, and `top` is the most that one can pay."""

    excess: Floats
    usual: float
    top: float

    @classmethod
    def of(cls, machine: MachineTables, setting: Setting, heeded: Bools) -> Prizes:
        paid, base = machine.gains(), machine.reward[:, 0, 0]
        top = setting.scaled_reward(setting.reward_range[1]) - (base.max() - base[0])  # the best-paid pair must fit too
        usual = float(np.median(paid))
        return cls((paid - usual) * heeded, usual, top)

    def room_above(self, prize: float) -> float:
        return max(self.top - self.usual - prize, 0.0)

    def doubt(self) -> float:
        """The room above the best prize, in such prizes, counts twice: a larger one is likelier, and would gain more.

        A cost counts as a prize here: totals may not tell a prize for the right label from a cost for the wrong ones.
        """
        prize = float(np.abs(self.excess).max())
        room = self.room_above(prize)
        return 1.0 if room <= prize else room**2 / max(prize**2, room**2 / MOST_DOUBT)

"""What a machine pays for, and how much more the reward range would allow."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Bools, Floats
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.protocol import Setting


class Prizes(NamedTuple):
    """In spans. An edge's prize in `sizes` [U, L] is what it pays above the usual, and its `room` is how far that is
    below `top`, the most that an edge can pay."""

    sizes: Floats
    room: Floats
    top: float

    @classmethod
    def of(cls, machine: MachineTables, setting: Setting, heeded: Bools) -> "Prizes":
        paid, base = machine.gains(), machine.reward[:, 0, 0]
        top = setting.scaled_reward(setting.reward_range[1]) - (base.max() - base[0])  # the best-paid pair must fit too
        return cls(np.maximum(paid - np.median(paid), 0) * heeded, np.maximum(top - paid, 0), top)

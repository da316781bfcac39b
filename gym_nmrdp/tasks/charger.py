"""NMRDP-Charger-v0, a tabular form of the task of Early et al. 2022. The difficulty: a hidden quantity."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP, check_size
from gym_nmrdp.world.grid import MAX_SIDE, Grid, grid_alphabet


def charger(size: int = 4, levels: int = 5, slip: float = 0.1, horizon: int = 20) -> NMRDP:
    """Build up a hidden charge, then collect it at the treasure.

    Each step that ends in the left column adds 1 / `levels` to the charge, up to 1. Each step that ends on the
    treasure, top right, pays the charge. The start is in the middle of the bottom row.
    """
    size, levels = checks.integer("size", size, 3, MAX_SIDE), checks.integer("levels", levels, 1, 10_000)
    check_size(horizon, size * size, levels + 1)
    charge = np.arange(levels + 1)
    next_state = np.column_stack([charge, np.minimum(charge + 1, levels), charge])
    machine = RewardMachine(next_state, np.outer(charge / levels, [0, 0, 1]))
    marks = {(row, 0): "charge" for row in range(size)} | {(0, size - 1): "treasure"}
    floor, alphabet = np.ones((size, size), dtype=bool), grid_alphabet(["charge", "treasure"])
    return NMRDP.on_grid(Grid(floor, (size - 1, size // 2), marks), alphabet, machine, horizon, slip)

"""NMRDP-Sequence-v0. The difficulty: remembering how far along a sequence one is."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP, check_size
from gym_nmrdp.world.grid import MAX_SIDE, Grid, grid_alphabet

CORNERS = "abcd"


def sequence(size: int = 3, sequence: str = "abc", slip: float = 0.2, horizon: int = 30, copies: int = 1) -> NMRDP:
    """Visit the corners of a slippery grid in order, again and again.

    a is top left, b bottom right, c top right and d bottom left. Each completed sequence pays 1.
    """
    size = checks.integer("size", size, 2, MAX_SIDE)
    if not isinstance(sequence, str) or not sequence or set(sequence) - set(CORNERS):
        raise checks.InputError(f"sequence must be a word of the letters a, b, c and d, not {sequence!r}")
    U = len(sequence)
    check_size(horizon, size * size, U)

    stages = np.arange(U)
    wanted = np.array([CORNERS.index(letter) + 1 for letter in sequence])
    next_state = np.repeat(stages[:, None], 5, axis=1)
    next_state[stages, wanted] = (stages + 1) % U
    reward = np.zeros((U, 5))
    reward[-1, wanted[-1]] = 1

    end = size - 1
    marks = {(0, 0): "a", (end, end): "b", (0, end): "c", (end, 0): "d"}
    floor, start = np.ones((size, size), dtype=bool), (size // 2, size // 2)
    machine = RewardMachine(next_state, reward)
    return NMRDP.on_grid(Grid(floor, start, marks), grid_alphabet(CORNERS), machine.inflated(copies), horizon, slip)

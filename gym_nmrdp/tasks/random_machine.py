"""NMRDP-Random-v0. The difficulty: a machine with no pattern to it."""

import string

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP, check_size
from gym_nmrdp.world.grid import MAX_SIDE, Grid, grid_alphabet

SHORTCUT_CHANCE, SIDE_REWARD_CHANCE = 0.3, 0.2


def random_machine(
    states: int = 4,
    letters: int = 3,
    size: int = 3,
    slip: float = 0.1,
    horizon: int = 30,
    machine_seed: int = 0,
    copies: int = 1,
) -> NMRDP:
    """Earn what a random minimal machine pays, on a grid with its letters in random cells.

    A cycle runs through all the machine's `states`, on letters that differ from one edge to the next, and closing
    it pays 1. Each other letter leads to a random state with chance 0.3, and otherwise changes nothing. One in
    five of the edges that change the state pays an amount from -0.5 to 0.5. Empty cells change nothing.
    Each number of `states` is another task, with its own V*. `copies` multiplies the states and changes no reward.
    """
    U, size = checks.integer("states", states, 2, 200), checks.integer("size", size, 2, MAX_SIDE)
    letters = checks.integer("letters", letters, 2, min(26, size * size - 1))
    check_size(horizon, size * size, U)
    rng = np.random.RandomState(checks.integer("machine_seed", machine_seed, 0, 2**32 - 1))  # a fixed stream
    machine = _draw_machine(U, letters, rng)
    while machine.minimised().n_states < U:
        machine = _draw_machine(U, letters, rng)

    start, *cells = (divmod(int(cell), size) for cell in rng.permutation(size * size)[: letters + 1])
    names = string.ascii_lowercase[:letters]
    floor, marks = np.ones((size, size), dtype=bool), dict(zip(cells, names, strict=True))
    return NMRDP.on_grid(Grid(floor, start, marks), grid_alphabet(names), machine.inflated(copies), horizon, slip)


def _draw_machine(U: int, letters: int, rng: np.random.RandomState) -> RewardMachine:
    here, shape = np.arange(U), (U, letters + 1)
    next_state = np.where(rng.random_sample(shape) < SHORTCUT_CHANCE, rng.randint(U, size=shape), here[:, None])
    next_state[:, 0] = here
    cycle = 1 + rng.randint(1, letters, size=U).cumsum() % letters
    next_state[here, cycle] = (here + 1) % U
    pays = (next_state != here[:, None]) & (rng.random_sample(shape) < SIDE_REWARD_CHANCE)
    reward = np.where(pays, rng.randint(-5, 6, size=shape) / 10, 0.0)
    reward[-1, cycle[-1]] = 1
    return RewardMachine(next_state, reward)

"""Grid worlds with slippery moves."""

from collections.abc import Iterable, Mapping

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, as_alphabet
from gym_nmrdp.arrays import Bools, frozen
from gym_nmrdp.layout import Cell, Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Labelling, World

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # up, right, down, left
MAX_SIDE = 1000


def grid_alphabet(names: Iterable[str]) -> Alphabet:
    """Label 0 is the empty one, and the names follow in the order given."""
    return as_alphabet(["", *names])


def grid_task(
    floor: Bools,
    start: Cell,
    marks: Mapping[Cell, str],
    alphabet: Alphabet,
    machine: RewardMachine,
    horizon: int,
    slip: float,
    walls: frozenset[tuple[Cell, Cell]] = frozenset(),
) -> NMRDP:
    """States number the cells of `floor` [rows, columns] row by row, and a step shows the mark it ends on.

    A move goes to each side with probability slip / 2. A wall leaves the agent in place.
    """
    slip = checks.number("slip", slip, 0, 1)
    cells = np.argwhere(floor)
    S = len(cells)
    states = np.arange(S)
    state_at = np.full(floor.shape, -1)
    state_at[floor] = states

    beside = cells[:, None] + MOVES + 1
    moved = np.pad(state_at, 1, constant_values=-1)[beside[..., 0], beside[..., 1]]
    for one, other in walls:
        for here, there in ((state_at[one], state_at[other]), (state_at[other], state_at[one])):
            moved[here, moved[here] == there] = -1
    moved = np.where(moved < 0, states[:, None], moved)
    next_state = moved[:, np.add.outer(range(4), [0, 1, -1]) % 4].ravel()
    probability = np.tile([1 - slip, slip / 2, slip / 2], 4 * S)

    labels = np.zeros((1, 1, S), dtype=np.int64)
    for cell, name in marks.items():
        labels[0, 0, state_at[cell]] = alphabet.index(frozenset({name}))
    labelling = Labelling(frozen(labels), len(alphabet), frozen(np.zeros(S, dtype=bool)))
    pairs = np.repeat(np.arange(4 * S), 3)
    initial = states == state_at[start]
    world = World.from_outcomes(pairs, next_state, probability, np.zeros(12 * S), 4, initial, labelling)
    return NMRDP.from_world(world, machine, horizon, alphabet=alphabet, layout=Layout(cells, marks, walls))

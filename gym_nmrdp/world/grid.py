"""Grid worlds with slippery moves."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, as_alphabet
from gym_nmrdp.arrays import Bools
from gym_nmrdp.layout import Cell, Layout
from gym_nmrdp.world import Labelling, World

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # up, right, down, left
MAX_SIDE = 1000


def grid_alphabet(names: Iterable[str]) -> Alphabet:
    """Label 0 is the empty one, and the names follow in the order given."""
    return as_alphabet(["", *names])


class Grid(NamedTuple):
    """States number the cells of `floor` [rows, columns] row by row. `walls` stand between adjacent cells."""

    floor: Bools
    start: Cell
    marks: Mapping[Cell, str]
    walls: frozenset[tuple[Cell, Cell]] = frozenset()

    def layout(self) -> Layout:
        return Layout(np.argwhere(self.floor), self.marks, self.walls, (len(self.floor), self.floor.shape[1]))

    def world(self, alphabet: Alphabet, slip: float) -> World:
        """A step shows the mark that it ends on.

        A move goes to each side with probability slip / 2. A wall leaves the agent in place.
        """
        slip = checks.number("slip", slip, 0, 1)
        cells = np.argwhere(self.floor)
        S = len(cells)
        states = np.arange(S)
        state_at = np.full(self.floor.shape, -1)
        state_at[self.floor] = states

        beside = cells[:, None] + MOVES + 1
        moved = np.pad(state_at, 1, constant_values=-1)[beside[..., 0], beside[..., 1]]
        for one, other in self.walls:
            for here, there in ((state_at[one], state_at[other]), (state_at[other], state_at[one])):
                moved[here, moved[here] == there] = -1
        moved = np.where(moved < 0, states[:, None], moved)
        next_state = moved[:, np.add.outer(range(4), [0, 1, -1]) % 4].ravel()
        probability = np.tile([1 - slip, slip / 2, slip / 2], 4 * S)

        labels = np.zeros((1, 1, S), dtype=np.int64)
        for cell, name in self.marks.items():
            labels[0, 0, state_at[cell]] = alphabet.index(frozenset({name}))
        labelling = Labelling(labels, len(alphabet), np.zeros(S, dtype=bool))
        pairs, initial = np.repeat(np.arange(4 * S), 3), states == state_at[self.start]
        return World.from_outcomes(pairs, next_state, probability, np.zeros(12 * S), 4, initial, labelling)

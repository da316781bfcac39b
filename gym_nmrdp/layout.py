"""Where a world's states lie on a grid. Only pictures use this."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gym_nmrdp.arrays import Immutable, Ints, frozen

Cell = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Layout(Immutable):
    """`cells` [S, 2] holds each state's (row, column). Cells that no state uses are solid.

    `marks` is text to show in cells, and `walls` lists pairs of adjacent cells with a wall between them.
    `size` is the map's rows and columns, where solid cells make it larger than the states show.
    """

    cells: Ints
    marks: Mapping[Cell, str] = field(default_factory=dict)
    walls: frozenset[tuple[Cell, Cell]] = frozenset()
    size: Cell | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", frozen(np.array(self.cells)))

    @staticmethod
    def by_number(n_states: int) -> Layout:
        """For a world with no map: its states in reading order on a square."""
        cells = np.column_stack(np.divmod(np.arange(n_states), math.ceil(math.sqrt(n_states))))
        return Layout(cells, {(row, column): str(s) for s, (row, column) in enumerate(cells.tolist())})

    @property
    def shape(self) -> Cell:
        rows, columns = self.size or self.cells.max(axis=0) + 1
        return int(rows), int(columns)

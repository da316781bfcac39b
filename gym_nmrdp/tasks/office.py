"""NMRDP-Office-v0, after Toro Icarte et al. 2018. The difficulty: hazards in a large world."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.formats.ltlf import compile_ltlf
from gym_nmrdp.layout import Cell
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world.grid import Grid, grid_alphabet

WIDTH, HEIGHT = 12, 9
# Positions are (x, y) with y upward. e is the mail, f coffee, g the office and n a plant.
PLACES = {
    "a": [(1, 1)],
    "b": [(1, 7)],
    "c": [(10, 7)],
    "d": [(10, 1)],
    "e": [(7, 4)],
    "f": [(8, 2), (3, 6)],
    "g": [(4, 4)],
    "n": [(4, 1), (7, 1), (4, 7), (7, 7), (1, 4), (10, 4)],
}
DOOR_ROWS = (1, 7)
DOOR_COLUMNS_ABOVE_ROW = {2: (1, 10), 5: (1, 4, 7, 10)}
ORDERS = {"coffee": ["fg"], "mail": ["eg"], "both": ["efg", "feg"], "patrol": ["abcd"]}


def office(goal: str = "coffee", slip: float = 0.0, horizon: int = 50) -> NMRDP:
    """Run an errand through twelve rooms without touching a plant.

    `goal` is coffee, mail, both or patrol. Finishing pays 1, once. A plant voids an unfinished errand.
    """
    alphabet = grid_alphabet(PLACES)
    formula = " | ".join(map(_safely_in_order, ORDERS[checks.choice("goal", goal, ORDERS)]))
    marks = {_cell(*position): name for name, positions in PLACES.items() for position in positions}
    walls = {(_cell(x, y), _cell(x + 1, y)) for x in (2, 5, 8) for y in range(HEIGHT) if y not in DOOR_ROWS}
    for y, doors in DOOR_COLUMNS_ABOVE_ROW.items():
        walls |= {(_cell(x, y), _cell(x, y + 1)) for x in range(WIDTH) if x not in doors}
    floor, machine = np.ones((HEIGHT, WIDTH), dtype=bool), compile_ltlf(formula, alphabet, pay="first")
    return NMRDP.on_grid(Grid(floor, _cell(2, 1), marks, frozenset(walls)), alphabet, machine, horizon, slip)


def _cell(x: int, y: int) -> Cell:
    return HEIGHT - 1 - y, x


def _safely_in_order(stops: str) -> str:
    return f"(!n U ({stops[0]} & {_safely_in_order(stops[1:])}))" if stops else "true"

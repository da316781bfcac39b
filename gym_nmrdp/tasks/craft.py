"""NMRDP-Craft-v0, after Toro Icarte et al. 2018. The difficulty: long errands in a large, open world."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.formats.ltlf import compile_ltlf
from gym_nmrdp.task import NMRDP, check_size
from gym_nmrdp.world.grid import MAX_SIDE, Grid, grid_alphabet

USUAL_SIZE = 41
# a is wood, b the toolshed, c the workbench, d grass, e the factory, f iron, g gold and h a gem.
COUNTS = {"a": 5, "b": 2, "c": 2, "d": 5, "e": 2, "f": 5, "g": 2, "h": 2}
# Each chain must be visited in its order, and the chains may be interleaved.
RECIPES = {
    "plank": ["ab"],
    "stick": ["ac"],
    "cloth": ["de"],
    "rope": ["db"],
    "bridge": ["ae", "fe"],
    "bed": ["abc", "dc"],
    "axe": ["acb", "fb"],
    "shears": ["acc", "fc"],
    "gold": ["aeg", "feg"],
    "gem": ["acbh", "fbh"],
}


def craft(
    recipe: str = "plank", size: int = USUAL_SIZE, map_seed: int = 0, slip: float = 0.0, horizon: int = 1000
) -> NMRDP:
    """Gather raw materials and take them to workshops, as a recipe asks.

    `size` includes the border wall. The start is in the middle, and the places lie at random. Finishing pays 1, once.
    """
    alphabet, size = grid_alphabet(COUNTS), checks.integer("size", size, 5, MAX_SIDE)
    formula = " & ".join(map(_in_order, RECIPES[checks.choice("recipe", recipe, RECIPES)]))
    machine = compile_ltlf(formula, alphabet, pay="first")
    check_size(horizon, (size - 2) ** 2, machine.n_states)
    floor, start = np.pad(np.ones((size - 2, size - 2), dtype=bool), 1), (size // 2, size // 2)
    rng = np.random.RandomState(checks.integer("map_seed", map_seed, 0, 2**32 - 1))  # a fixed stream
    names = [name for name, count in COUNTS.items() for _ in range(max(1, count * size // USUAL_SIZE))]
    cells = [(row, column) for row, column in rng.permutation(np.argwhere(floor))[: len(names) + 1].tolist()]
    marks = dict(zip((cell for cell in cells if cell != start), names, strict=False))
    return NMRDP.on_grid(Grid(floor, start, marks), alphabet, machine, horizon, slip)


def _in_order(stops: str) -> str:
    return f"F({stops[0]} & X {_in_order(stops[1:])})" if stops[1:] else f"F {stops}"

"""Maps as text: '@' is the start, '#' a wall, '.' floor, and a letter a proposition."""

import numpy as np

from gym_nmrdp.checks import InputError
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.world.grid import MAX_SIDE, Grid


def parse_map(text: str, place: Place) -> Grid:
    """Indentation and empty lines are ignored."""
    rows = [
        (place.inside(n, len(line) - len(line.lstrip()) + 1), line.strip())
        for n, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    if len(rows) > MAX_SIDE or any(len(row) > MAX_SIDE for _, row in rows):
        raise InputError(f"{place}: a map has at most {MAX_SIDE:,} rows and {MAX_SIDE:,} columns")
    starts, marks = [], {}
    for r, (where, row) in enumerate(rows):
        for c, symbol in enumerate(row):
            if symbol == "@":
                starts.append((r, c))
            elif symbol.isalpha():
                marks[r, c] = symbol
            elif symbol not in ".#":
                raise InputError(f"{where.inside(1, c + 1)}: {symbol!r} in the map. Use '@', '#', '.' or a letter")
        if len(row) != len(rows[0][1]):
            raise InputError(f"{where}: the map is ragged: this row has {len(row)} cells, the first {len(rows[0][1])}")
    if len(starts) != 1:
        raise InputError(f"{place}: the map needs one start '@', and has {len(starts)}")
    return Grid(np.array([[symbol != "#" for symbol in row] for _, row in rows]), starts[0], marks)

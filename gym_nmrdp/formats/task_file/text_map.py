"""Maps as text: '@' is the start, '#' a wall, '.' floor, and a letter a proposition."""

import warnings
from collections.abc import Mapping

import numpy as np

from gym_nmrdp.checks import InputError, TaskWarning
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.world.grid import MAX_SIDE, Grid

SYMBOLS = ("@", "#", ".")


def check_legend(legend: Mapping[str, str], where: str) -> None:
    for key, meaning in legend.items():
        if len(key) != 1 or not (meaning in SYMBOLS or meaning.isidentifier()):
            raise InputError(
                f"{where}: the legend has {key!r} = {meaning!r}, but it takes one character to '@', '#', '.' or a name"
            )


def parse_map(text: str, place: Place, legend: Mapping[str, str]) -> Grid:
    """`legend` gives the map's own characters their meaning."""
    rows = _rows(text, place, legend)
    if len(rows) > MAX_SIDE or any(len(row) > MAX_SIDE for _, row in rows):
        raise InputError(f"{place}: a map has at most {MAX_SIDE:,} rows and {MAX_SIDE:,} columns")
    starts, marks = [], {}
    for r, (where, row) in enumerate(rows):
        for c, written in enumerate(row):
            if (symbol := legend.get(written, written)) == "@":
                starts.append((r, c))
            elif symbol.isalpha() or (written in legend and symbol not in SYMBOLS):
                marks[r, c] = symbol
            elif symbol not in SYMBOLS:
                raise InputError(
                    f"{where.inside(1, c + 1)}: {symbol!r} in the map. Use '@', '#', '.' or a letter, "
                    "or give it a meaning in legend"
                )
        if len(row) != len(rows[0][1]):
            raise InputError(f"{where}: the map is ragged: this row has {len(row)} cells, the first {len(rows[0][1])}")
    if len(starts) != 1:
        raise InputError(f"{place}: the map needs one start '@', and has {len(starts)}. A legend can name another")
    border = {*rows[0][1], *rows[-1][1], *(row[0] for _, row in rows), *(row[-1] for _, row in rows)}
    if len(border) == 1 and (0, 0) in marks and (letter := border.pop()) not in legend:
        _warn(f'{place}: the border of {letter} is read as a proposition. For walls, add legend = {{ {letter} = "#" }}')
    return Grid(np.array([[legend.get(x, x) != "#" for x in row] for _, row in rows]), starts[0], marks)


def _rows(text: str, place: Place, legend: Mapping[str, str]) -> list[tuple[Place, str]]:
    """Indentation and empty lines are left out, unless spaces are cells and no walls show where the rows end."""
    lines = list(enumerate(text.split("\n"), 1))
    filled = [(n, line) for n, line in lines if line.strip()]
    if " " in legend and any(
        legend.get(x, x) != "#" for _, line in filled for x in (line.strip()[0], line.strip()[-1])
    ):
        return [(place.inside(n, 1), line) for n, line in lines if line]
    indents = {n: len(line) - len(line.lstrip()) for n, line in filled}
    own_lines = [n for n in indents if n > 1 or place.column == 1]  # a row may start right after the quotes
    if odd := [n for n in own_lines if indents[n] != indents[own_lines[0]]]:
        _warn(f"{place.inside(odd[0], 1)}: the map's indentation is uneven, and is ignored. Use '.' or '#' for cells")
    return [(place.inside(n, indents[n] + 1), line.strip()) for n, line in filled]


def _warn(message: str) -> None:
    warnings.warn(message, TaskWarning, stacklevel=3)

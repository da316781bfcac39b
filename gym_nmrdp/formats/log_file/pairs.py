"""`read_pairs`: a table of compared episodes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.formats.log_file.sources import as_frame, lines_of
from gym_nmrdp.formats.log_file.steps import episode_name
from gym_nmrdp.formats.log_file.table import FLAGS, Column, Table, from_csv, from_frame

WINNER, LOSER = ("winner", "chosen", "better"), ("loser", "rejected", "worse")
FIRST, SECOND = ("first", "a", "left", "episode_a", "episode_1"), ("second", "b", "right", "episode_b", "episode_2")
VERDICT = ("preferred", "preference", "choice", *WINNER)
TIE = ("tie", "ties", "tied", "draw", "draws", "equal")
TIE_COLUMN = tuple(f"{start}{word}{end}" for start in ("", "is", "is_") for word in TIE for end in ("", "?"))
SIDES = dict.fromkeys(FIRST, 1.0) | dict.fromkeys(SECOND, 0.0) | dict.fromkeys(TIE, 0.5)
LAYOUTS = "winner and loser, or first, second and preferred"


def read_pairs(path: Any, names: Sequence[str]) -> tuple[Ints, Floats]:
    """Pairs [n, 2] of indices into the episodes' `names`, and for each 1 if the first was preferred, 0 if the second
    was, and 0.5 for a tie. `path` is a CSV or Parquet file, or a DataFrame."""
    if (frame := as_frame(path)) is not None:
        table: Table | None = from_frame(frame, "the frame" if hasattr(path, "iloc") else str(path), _columns)
    else:
        with lines_of(path) as lines:
            table = from_csv(lines, str(path), _is_header, _columns)
    if table is None:
        raise checks.InputError(f"{path}: no header has the columns {LAYOUTS}")
    first, second, *verdict = (table.columns[i] for i in _layout(table))
    if not len(first.codes):
        raise checks.InputError(f"{table.source}: it holds no pairs")
    numbers = {name: i for i, name in enumerate(names)}
    pairs = np.column_stack([_episodes(table, column, numbers) for column in (first, second)])
    if (twice := pairs[:, 0] == pairs[:, 1]).any():
        raise table.error(twice.argmax(), f"episode {first.at(twice.argmax())!r} is compared with itself")
    tied = _tied(table)
    verdicts = np.where(
        tied, 0.5, _verdicts(table, verdict[0], pairs, numbers, tied) if verdict else np.ones(len(pairs))
    )
    _check_no_tie_is_missed(table, verdicts != 0.5)
    return pairs, verdicts


def _is_header(keys: set[str]) -> bool:
    return any(keys & set(one) and keys & set(other) for one, other in ((WINNER, LOSER), (FIRST, SECOND)))


def _columns(table: Table) -> range:
    """All of them, since any may speak of ties."""
    _layout(table)
    return range(len(table.header))


def _check_no_tie_is_missed(table: Table, won: Bools) -> None:
    read, advice = (*_layout(table), table.find(TIE_COLUMN)), "Mark ties in a Boolean column named tie"
    for column in (column for i, column in table.columns.items() if i not in read):
        if won.all() and read[-1] is None and set(TIE).intersection(re.findall("[a-z]+", column.name.lower())):
            raise table.error(None, f"the column {column.name!r} may mark ties. {advice}, or rename this one")
        if (missed := won & column.each(lambda text: text.lower() in TIE, bool)).any():
            said = f"{column.name} is {column.at(missed.argmax())!r}"
            raise table.error(missed.argmax(), f"{said}, but the row has a winner. {advice}")


def _tied(table: Table) -> Bools | bool:
    if (index := table.find(TIE_COLUMN)) is None:
        return False
    column = table.columns[index]
    flags = np.nan_to_num(table.numbers(column, lambda _: column.name, FLAGS))[column.codes]
    if (odd := ~np.isin(flags, (0, 1))).any():
        raise table.error(odd.argmax(), f"{column.name} is {column.at(odd.argmax())!r}, but it must be True or False")
    return np.asarray(flags == 1)


def _layout(table: Table) -> list[int]:
    layout = (WINNER, LOSER) if table.find(LOSER) is not None else (FIRST, SECOND, VERDICT)
    return [table.need(f"{names[0]} (the columns are {LAYOUTS})", names) for names in layout]


def _episodes(table: Table, column: Column, numbers: dict[str, int]) -> Ints:
    found: Ints = column.each(lambda text: numbers.get(episode_name(text), -1), np.int64)
    if found.min() < 0:
        hint = f"Its first is named {next(iter(numbers), None)!r}"
        raise table.error(found.argmin(), f"the log has no episode {column.at(found.argmin())!r}. {hint}")
    return found


def _verdicts(table: Table, column: Column, pairs: Ints, numbers: dict[str, int], tied: Bools | bool) -> Floats:
    """All rows name an episode, or all name a side. 0 and 1 could mean either side, so they are not taken as one."""
    by_side = column.each(lambda text: SIDES.get(text.lower(), np.nan), float)
    named = column.each(lambda text: numbers.get(episode_name(text), -1), np.int64)
    by_name = np.select([named == pairs[:, 0], named == pairs[:, 1], by_side == 0.5], [1.0, 0.0, 0.5], np.nan)
    needed = np.logical_not(tied)
    best: Floats = min(by_name, by_side, key=lambda verdicts: int((np.isnan(verdicts) & needed).sum()))
    if (unread := np.isnan(best) & needed).any():
        message = "but it must be one of the two episodes in every row, or first, second or tie in every row"
        raise table.error(unread.argmax(), f"{column.name} is {column.at(unread.argmax())!r}, {message}")
    return best

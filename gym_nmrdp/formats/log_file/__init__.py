"""`read_log`: episodes from CSV, JSON Lines, Parquet, a pandas frame or an Abbadingo sample."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from gym_nmrdp import checks
from gym_nmrdp.formats.log_file.columns import STREAM, Columns, Request
from gym_nmrdp.formats.log_file.episodes import EpisodeLog, Found, finished, joined
from gym_nmrdp.formats.log_file.sources import as_frame, lines_of
from gym_nmrdp.formats.log_file.steps import StepRows
from gym_nmrdp.formats.log_file.table import ROWS_AT_ONCE, TITLE_LINES, Table, as_text, column_key, from_csv, from_frame
from gym_nmrdp.formats.log_file.words import ABBADINGO, WholeEpisodes, content, read_abbadingo

_key = lru_cache(maxsize=1024)(column_key)


def read_log(
    path: Any,
    features: Sequence[str] = (),
    *,
    columns: Columns | None = None,
    propositions: Sequence[str] = (),
    skip_unscored: bool = False,
    scored: bool = True,
) -> EpisodeLog:
    """`path` is a file, perhaps compressed, or a DataFrame. A text file's format is told from its content.

    `columns` names those that do not have the usual names, as in {"episode": "run"} or {"episode": ["env", "run"]}.
    `propositions` names Boolean columns that make up the label, and `features` columns of real numbers to read as well.
    `skip_unscored` leaves out episodes with no score. With `scored=False` they are kept, and their score is NaN.
    """
    request, frame = Request(features, columns, propositions, checks.flag("scored", scored)), as_frame(path)
    unscored = "skip" if checks.flag("skip_unscored", skip_unscored) else "refuse" if scored else "keep"
    source = "the frame" if hasattr(path, "iloc") else str(path)
    if frame is not None:
        return finished(_read_frame(frame, source, request), source, unscored)
    with lines_of(path) as file:
        head = list(itertools.islice(file, TITLE_LINES))
        lines, first = itertools.chain(head, file), next((line for _, line in content(head)), "")
        if not first:
            raise checks.InputError(f"{path}: the log holds no episodes")
        if first.startswith("["):
            raise checks.InputError(f"{path}: this is one JSON list. Write a JSON object on each line")
        if first.startswith("{"):
            found = _read_json_lines(lines, source, request)
        elif ABBADINGO.fullmatch(first):
            found = read_abbadingo(lines, source, request, unscored)
        else:
            found = _read_csv(lines, source, request)
    return finished(found, source, unscored)


def _read_csv(lines: Iterable[str], source: str, request: Request) -> Found:
    if (table := from_csv(lines, source, request.is_header, request.wanted)) is None:
        raise checks.InputError(
            f"{source}: no header with the columns episode, label and score is in the first {TITLE_LINES} lines, "
            "and the file is neither JSON Lines nor an Abbadingo sample. Other names can be given in columns"
        )
    return StepRows(table, request).found()


def _read_frame(frame: Any, source: str, request: Request) -> Found:
    episodes, keys = WholeEpisodes(source, request, "row"), [_key(str(name)) for name in frame.columns]
    if not episodes.takes(dict.fromkeys(keys)):
        return StepRows(from_frame(frame, source, request.wanted), request).found()
    for number, row in enumerate(frame.itertuples(index=False, name=None)):
        episodes.add_record(number, dict(zip(keys, row, strict=True)))
    return episodes.found()


def _read_json_lines(lines: Iterable[str], source: str, request: Request) -> Found:
    """A line with `labels` is a whole episode, and any other is a step. A key may first appear on any line."""
    episodes, seen = WholeEpisodes(source, request), dict[str, None]()
    named = [
        *(x for names in request.names.values() for x in names),
        *request.features,
        *request.propositions,
        "reward",
    ]
    header, describes = (
        list(dict.fromkeys(map(_key, named))),
        {*map(_key, (*request.names["label"], *request.features, *request.propositions))},
    )

    def steps() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in _records(lines, source):
            if episodes.takes(record):
                episodes.add_record(number, record)
            elif describes.isdisjoint(record):
                raise checks.InputError(f"{source}, line {number}: the step has no label")
            else:
                seen.update(dict.fromkeys(record))
                yield number, record

    records = steps()
    first = list(itertools.islice(records, ROWS_AT_ONCE))
    table = Table(source, header + [key for key in seen if STREAM.fullmatch(key) and key not in header], header_line=0)

    def chunks(some: list[tuple[int, dict[str, Any]]]) -> Iterator[tuple[list[int], list[list[str]]]]:
        while some:
            used = [(i, key) for i, key in enumerate(table.header) if key in seen]
            rows = [[""] * len(table.header) for _ in some]
            for row, (_, record) in zip(rows, some, strict=True):
                for i, key in used:
                    row[i] = as_text(record.get(key))
            yield [number for number, _ in some], rows
            some = list(itertools.islice(records, ROWS_AT_ONCE))

    table.fill(range(len(table.header)), chunks(first))
    if not first:
        return episodes.found()
    kept = [column for column in table.columns.values() if column.name in seen]
    table.header, table.columns = [column.name for column in kept], dict(enumerate(kept))
    found = StepRows(table, request).found()
    if len(episodes) and (twice := set(found.names).intersection(episodes.found().names)):
        raise checks.InputError(f"{source}: episode {min(twice)!r} is given twice")
    return joined(found, episodes.found()) if len(episodes) else found


def _records(lines: Iterable[str], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in content(lines):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise checks.InputError(
                f"{source}, line {number}: this is not JSON: {getattr(error, 'msg', error)}"
            ) from None
        if not isinstance(record, dict):
            raise checks.InputError(f"{source}, line {number}: expected a JSON object, not {line:.60}")
        yield number, {_key(key): value for key, value in record.items()}

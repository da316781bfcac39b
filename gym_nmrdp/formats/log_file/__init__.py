"""`read_log`: episodes from CSV, JSON Lines or an Abbadingo sample."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gym_nmrdp import checks
from gym_nmrdp.formats.files import PathLike, reading
from gym_nmrdp.formats.log_file.episodes import EpisodeLog, LogBuilder
from gym_nmrdp.formats.log_file.table import NAMES, TITLE_LINES, Numbers, StepRows, check_version, column_key, read_csv

MAX_BYTES = 4 * 2**30
_ABBADINGO = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s*")


def read_log(path: PathLike, features: Sequence[str] = ()) -> EpisodeLog:
    """The format is told from the content. `features` names columns of real numbers to read as well."""
    builder = LogBuilder(str(path), len(features))
    with reading(path, MAX_BYTES) as file:
        head = list(itertools.islice(file, TITLE_LINES))
        lines, first = itertools.chain(head, file), next((line for _, line in _content(head)), "")
        if first.startswith("["):
            raise checks.InputError(f"{path}: this is one JSON list. Write a JSON object on each line")
        if first.startswith("{"):
            _read_json_lines(builder, lines, features)
        elif _ABBADINGO.fullmatch(first):
            _read_abbadingo(builder, lines, features)
        elif first:
            read_csv(builder, lines, features)
    return builder.finish()


def _content(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    stripped = enumerate(map(str.strip, lines), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))


def _read_json_lines(builder: LogBuilder, lines: Iterable[str], features: Sequence[str]) -> None:
    """A line with `labels` is a whole episode, and any other is a step."""
    rows, columns, numbers = None, list[str](), Numbers(builder)
    for number, line in _content(lines):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise builder.error(number, f"this is not JSON: {getattr(error, 'msg', error)}") from None
        if not isinstance(record, dict):
            raise builder.error(number, f"expected a JSON object, not {line:.60}")
        given = {column_key(key): value for key, value in record.items()}
        record = {"score" if key in NAMES["score"] else key: value for key, value in given.items()}
        if len(record) < len(given):
            raise builder.error(number, f"give just one of {', '.join(NAMES['score'])}")
        if "labels" in record:
            _add_episode(builder, numbers, number, record, features)
            continue
        if rows is None:  # the score may be left out until an episode's last step
            columns = list(record) + ["score"] * (not {"score", "step_reward", "reward"} & set(record))
            rows = StepRows(builder, number, columns, features)
        if not {*NAMES["label"], *map(column_key, features)} & set(record):
            raise builder.error(number, "the step has no label")
        rows.add(number, [_text(record.get(key)) for key in columns])
    numbers.finish()
    if rows is not None:
        rows.finish()


def _add_episode(
    builder: LogBuilder, numbers: Numbers, line: int, record: dict[str, Any], features: Sequence[str]
) -> None:
    def given(what: str) -> str | None:
        return next((_text(record[key]) for key in NAMES[what] if record.get(key) is not None), None)

    name, labels, score = given("episode") or f"on line {line}", record["labels"], given("score")
    check_version(builder, line, given("format_version") or "1")
    if not isinstance(labels, list):
        raise builder.error(line, f"labels must be a list, not {labels!r:.60}")
    try:
        values = [checks.floats(key, record.get(column_key(key), [])) for key in features]
    except checks.InputError as error:
        raise builder.error(line, str(error)) from None
    for key, column in zip(features, values, strict=True):
        if column.shape != (len(labels),):
            raise builder.error(line, f"{key} must be a list with a number for each of the {len(labels)} labels")
    builder.begin(line, name)
    for step, label in enumerate(labels):
        builder.add_step(line, name, _text(label), None, [column[step] for column in values])
    if score is not None:
        builder.set_score(line, name, numbers.read(line, f"the score of episode {name!r}", score))


def _text(value: Any) -> str:
    """As a cell of a table would hold it. A list of names is a label."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return "&".join(value)
    return "" if value is None else str(int(value)) if isinstance(value, bool) else str(value)


def _read_abbadingo(builder: LogBuilder, lines: Iterable[str], features: Sequence[str]) -> None:
    """The header counts the words and the letters. Each line is a score, a length, and that many letters."""
    content, numbers = _content(lines), Numbers(builder)
    first, header = next(content)
    count, n_letters = map(int, header.split())
    if features:
        raise builder.error(first, f"an Abbadingo sample has no column {features[0]}")
    for number, line in content:
        (score, *rest), name = line.split(), f"on line {number}"
        if rest[:1] != [str(len(rest) - 1)]:
            raise builder.error(number, f"expected a score, a length and that many letters, not {line!r:.60}")
        if score == "-1":
            raise builder.error(number, "the score is -1, which in this format means that it is missing")
        builder.begin(number, name)
        for letter in rest[1:]:
            builder.add_step(number, name, letter, None)
        builder.set_score(number, name, numbers.read(number, "the score", score))
    numbers.finish()
    if len(builder.episodes) != count or builder.n_labels > n_letters:
        found = f"{len(builder.episodes)} words and {builder.n_labels} letters"
        raise builder.error(first, f"the header says {count} words and {n_letters} letters, but there are {found}")

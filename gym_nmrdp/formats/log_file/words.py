"""Logs that give each episode whole: JSON records with a list of labels, and Abbadingo samples."""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.formats.log_file.columns import Request
from gym_nmrdp.formats.log_file.episodes import Found
from gym_nmrdp.formats.log_file.steps import check_version, episode_name
from gym_nmrdp.formats.log_file.table import MAX_ROWS, Column, Table, as_text, column_key

ABBADINGO = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})(?::(\S+))?\s*")


class WholeEpisodes:
    def __init__(self, source: str, request: Request, unit: str = "line") -> None:
        self._table, self._request, self._unit = Table(source, [], unit), request, unit
        self._table.lines = []
        self._keys = {role: list(map(column_key, names)) for role, names in request.names.items()}
        self._names: dict[str, None] = {}
        self._scores: list[str] = []
        self._lengths, self._codes, self._features = array("q"), array("i"), array("d")
        self.texts: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._names)

    def takes(self, record: Mapping[str, Any]) -> bool:
        return any(key in record for key in self._keys["labels"])

    def add(self, line: int, name: str, labels: Sequence[Any], score: str) -> None:
        self._table.lines.append(line)
        if (name := episode_name(name) or f"on {self._unit} {line}") in self._names:
            raise self._table.error(-1, f"episode {name!r} is given twice")
        if len(self._codes) + len(labels) > MAX_ROWS:
            raise self._table.error(-1, f"the log has more steps than the limit of {MAX_ROWS:,}")
        texts, self._names[name] = self.texts, None
        self._codes.extend([texts.setdefault(x if type(x) is str else as_text(x), len(texts)) for x in labels])
        self._lengths.append(len(labels))
        self._scores.append(score.strip())

    def add_record(self, line: int, record: Mapping[str, Any]) -> None:
        """Its keys are as `column_key` spells them."""
        labels, table = next(record[key] for key in self._keys["labels"] if key in record), self._table
        names, scores, versions = (
            [as_text(record[x]) for x in self._keys[role] if x in record]
            for role in ("episode", "score", "format_version")
        )
        is_list = isinstance(labels, list | tuple | np.ndarray)
        name = "/".join(map(episode_name, names if "episode" in self._request.given else names[:1]))
        self.add(line, name, labels if is_list else (), "".join(scores))
        if not is_list or len(scores) > 1:
            fault = (
                f"give just one of {', '.join(self._keys['score'])}"
                if is_list
                else f"labels must be a list, not {labels!r:.60}"
            )
            raise table.error(-1, fault)
        if versions not in ([], ["1"]):
            check_version(table, Column("", np.arange(len(self)) - len(self) + 1, versions))
        columns = []
        for key in self._request.features:
            try:
                columns.append(checks.floats(key, record.get(column_key(key), [])))
            except checks.InputError as error:
                raise table.error(-1, str(error)) from None
            if columns[-1].shape != (len(labels),):
                raise table.error(-1, f"{key} must be a list with a number for each of the {len(labels)} labels")
        if columns:
            self._features.extend(np.transpose(columns).ravel())

    def found(self) -> Found:
        names = list(self._names)
        scores = self._table.scores(
            Column("", np.arange(len(names)), self._scores), lambda i: f"the score of episode {names[i]!r}"
        )
        self._table.check_decimal_marks()
        features = np.asarray(self._features).reshape(len(self._codes), len(self._request.features))
        return Found(names, np.asarray(self._lengths), scores, np.asarray(self._codes), list(self.texts), features)


def content(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    stripped = enumerate(map(str.strip, lines), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))


def read_abbadingo(lines: Iterable[str], source: str, request: Request, unscored: str) -> Found:
    """The header counts the words and the letters. Each line is a score, a length, and that many letters."""

    def error(line: int, message: str) -> checks.InputError:
        return checks.InputError(f"{source}, line {line}: {message}")

    episodes, rest = WholeEpisodes(source, request), content(lines)
    first, header = next(rest)
    count, n_letters, attributes = ABBADINGO.findall(header)[0]
    for name in (*request.features, *request.propositions, *(x[0] for x in request.given.values())):
        raise error(first, f"an Abbadingo sample has no column {name}")
    if attributes not in ("", "0"):
        raise error(first, f"the letters have attributes ({attributes}), which are not read")
    for number, line in rest:
        score, *word = line.split()
        if word[:1] != [str(len(word) - 1)]:
            raise error(number, f"expected a score, a length and that many letters, not {line!r:.60}")
        if (missing := bool(re.fullmatch(r"-1(\.0*)?", score))) and unscored == "refuse":
            raise error(number, "the score is -1, which in this format means that it is missing. See skip_unscored")
        episodes.add(number, "", word[1:], "" if missing else score)
    if len(episodes) != int(count) or len(episodes.texts) > int(n_letters):
        found = f"{len(episodes)} words and {len(episodes.texts)} letters"
        raise error(first, f"the header says {count} words and {n_letters} letters, but there are {found}")
    return episodes.found()

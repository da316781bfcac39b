"""Logs with a row for each step: CSV as spreadsheets and pandas save it, or the same rows as JSON."""

import csv
import itertools
import re
from collections.abc import Iterable, Sequence

from gym_nmrdp import checks
from gym_nmrdp.formats.log_file.episodes import LogBuilder, whole_number

VERSION = 1
SEPARATORS, TITLE_LINES = ",;\t|", 50
NAMES = {
    "episode": ("episode", "episode_id", "trajectory"),
    "step": ("step", "t", "timestep", "time_step"),
    "label": ("label", "event"),
    "score": ("score", "return", "total"),
    "step_reward": ("step_reward",),
    "format_version": ("format_version",),
}
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none"})
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def column_key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


class Numbers:
    """Reads one file's numbers. Its decimal mark may be a point or a comma, but not both."""

    def __init__(self, builder: LogBuilder) -> None:
        self._builder = builder
        self._marks: dict[str, tuple[int, str]] = {}
        self._comma_is_decimal = False

    def read(self, line: int, what: str, text: str) -> float:
        try:
            if "_" in text:
                raise ValueError
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise self._builder.error(line, f"{what} is {text!r:.60}, which is not a number") from None
        if "," in text:
            self._marks.setdefault(",", (line, text))
            self._comma_is_decimal = self._comma_is_decimal or not _GROUPED.fullmatch(text)
        elif "." in text:
            self._marks.setdefault(".", (line, text))
        return value

    def finish(self) -> None:
        if "," in self._marks:
            line, text = self._marks[","]
            if "." in self._marks:
                other = "{1} on line {0}".format(*self._marks["."])
                raise self._builder.error(line, f"{text} has a comma, but {other} has a point. Use one decimal mark")
            if not self._comma_is_decimal:
                raise self._builder.error(line, f"the comma in {text} may mark decimals or thousands. Use a point")


class StepRows:
    """Feeds a builder with rows of text under `header`."""

    def __init__(self, builder: LogBuilder, line: int, header: Sequence[str], features: Sequence[str]) -> None:
        self._builder, self._numbers, keys = builder, Numbers(builder), list(map(column_key, header))

        def find(names: Sequence[str]) -> int | None:
            found = [i for i, key in enumerate(keys) if key in names]
            if len(found) > 1:
                raise builder.error(line, f"the columns {header[found[0]]!r} and {header[found[1]]!r} mean the same")
            return found[0] if found else None

        def need(what: str, names: Sequence[str]) -> int:
            found = find(names)
            if found is None:
                raise builder.error(line, f"no column is named {what}. There are: {', '.join(header):.300}")
            return found

        self._episode, self._step = need("episode", NAMES["episode"]), find(NAMES["step"])
        self._label = find(NAMES["label"]) if features else need("label", NAMES["label"])
        self._features = [(name, need(name, [column_key(name)])) for name in features]
        self._summed = find(NAMES["score"]) is None and "step_reward" in keys
        wanted = "score (an episode's total) or step_reward (to be summed)"
        self._score = need(wanted, NAMES["step_reward" if self._summed else "score"])
        self._version = find(NAMES["format_version"])
        self._steps: dict[str, int | None] = {}
        self._written = self._name = self._score_text = ""
        self._scored_blanks = self._other_blanks = 0

    def add(self, line: int, row: Sequence[str]) -> None:
        builder, score = self._builder, row[self._score].strip()
        if row[self._episode] != self._written or not self._name:
            self._start_episode(line, row)
        name, label = self._name, "-" if self._label is None else row[self._label]
        blank = not label.strip()
        if self._step is None:
            self._scored_blanks += blank and bool(score)
            self._other_blanks += blank != bool(score)
        step = None if self._step is None else row[self._step].strip()
        if step != "" or not blank or not score:  # otherwise the row holds just the score
            features = [self._feature(line, key, row[i]) for key, i in self._features] if self._features else ()
            builder.add_step(line, name, label, None if step is None else self._step_number(line, step), features)
        if self._summed or (score != self._score_text and score.lower() not in MISSING):
            value = self._numbers.read(line, f"the score of episode {name!r}", score)
            builder.set_score(line, name, value, add=self._summed)
            self._score_text = score

    def finish(self) -> None:
        self._numbers.finish()
        source, names = self._builder.source, self._builder.episodes
        words = [name for name in names if not name.isdigit()]
        if len(words) == 1 < len(names) and len(names[words[0]].labels) == 1:
            raise checks.InputError(f"{source}: the row {words[0]!r} looks like a summary, not an episode. Remove it")
        if self._scored_blanks and not self._other_blanks and not self._summed:
            raise checks.InputError(
                f"{source}: every score is on a row with no label, which may or may not be a step. Add a step column"
            )

    def _start_episode(self, line: int, row: Sequence[str]) -> None:
        self._written, self._score_text = row[self._episode], ""
        number = whole_number(self._written.strip())
        self._name = self._written.strip() if number is None else str(number)
        if not self._name:
            raise self._builder.error(line, "the episode is not given. Fill it in on every row")
        if self._version is not None:
            check_version(self._builder, line, row[self._version].strip())

    def _step_number(self, line: int, text: str) -> int:
        number = self._steps.get(text)
        if number is None and (number := self._steps.setdefault(text, whole_number(text))) is None:
            raise self._builder.error(line, f"the step is {text!r:.60}, which is not a whole number")
        return number

    def _feature(self, line: int, name: str, text: str) -> float:
        value = self._numbers.read(line, name, text.strip())
        if not abs(value) <= checks.MAX_MAGNITUDE:
            raise self._builder.error(line, f"{name} is {text!r}, but it must be finite")
        return value


def check_version(builder: LogBuilder, line: int, version: str) -> None:
    if whole_number(version) != VERSION:
        raise builder.error(line, f"the format version is {version!r}, and this release reads {VERSION}")


def read_csv(builder: LogBuilder, lines: Iterable[str], features: Sequence[str]) -> None:
    lines = iter(lines)
    first, separator, header = _find_header(builder, lines)
    rows, reader = (
        StepRows(builder, first, header, features),
        csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True),
    )
    try:
        for row in reader:
            if len(row) != len(header) or not row[0].strip():
                if not "".join(row).strip():
                    continue
                if "".join(row[len(header) :]).strip():
                    message = f"the row has {len(row)} fields and the header {len(header)}: {separator.join(row)!r:.80}"
                    raise builder.error(first + reader.line_num, message)
                row += [""] * (len(header) - len(row))
            rows.add(first + reader.line_num, row)
    except csv.Error as error:
        raise builder.error(first + reader.line_num, f"bad quoting: {error}") from None
    rows.finish()


def _find_header(builder: LogBuilder, lines: Iterable[str]) -> tuple[int, str, list[str]]:
    """The first line with an episode column and another that we know. Lines above it are a title."""
    known = {name for names in NAMES.values() for name in names} | {"reward"}
    for number, line in enumerate(itertools.islice(lines, TITLE_LINES), 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            keys = set(map(column_key, header))
            if keys & set(NAMES["episode"]) and len(keys & known) > 1:
                return number, separator, header
    raise checks.InputError(
        f"{builder.source}: no header with the columns episode, label and score is in the first {TITLE_LINES} lines, "
        "and the file is neither JSON Lines nor an Abbadingo sample"
    )

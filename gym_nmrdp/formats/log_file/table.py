"""A table from a CSV file, from records or from a pandas frame. Each column is kept as numbered distinct texts."""

import csv
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats

MAX_ROWS = 50_000_000
SEPARATORS, TITLE_LINES, ROWS_AT_ONCE = ",;\t|", 50, 512
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "<na>"})
TRUTH = {"true": 1.0, "false": 0.0}
FLAGS = TRUTH | {"yes": 1.0, "no": 0.0}
_TONES = "", "\N{VARIATION SELECTOR-16}", *map(chr, range(0x1F3FB, 0x1F400))  # keyboards add these to a sign
THUMBS = FLAGS | {"up": 1.0, "down": 0.0}
THUMBS |= {sign + tone: value for sign, value in (("👍", 1.0), ("👎", 0.0)) for tone in _TONES}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def column_key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def as_text(value: Any) -> str:
    """As a CSV cell would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return repr([x.item() if isinstance(x, np.generic) else x for x in value])
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)


class Column(NamedTuple):
    """Row i holds `texts[codes[i]]`."""

    name: str
    codes: NDArray[Any]
    texts: list[str]

    def each(self, function: Callable[[str], Any], dtype: Any = None) -> Any:
        """For every row, though each distinct text is worked out once."""
        return np.array([function(text) for text in self.texts], dtype=dtype)[self.codes]

    def at(self, row: Any) -> str:
        return self.texts[int(self.codes[row])]


class Table:
    """`lines` gives each row's line in its file. `unfinished` says that the file's last line has no line end."""

    def __init__(self, source: str, header: Sequence[str], unit: str = "line", header_line: int = 1) -> None:
        self.source, self.header, self._unit, self._header_line = source, list(header), unit, header_line
        self.separator, self.unfinished = "", False
        self.columns: dict[int, Column] = {}
        self.lines: Any = range(MAX_ROWS)
        self._marks: dict[str, list[tuple[int, str, bool]]] = {",": [], ".": []}

    def error(self, row: Any, message: str) -> checks.InputError:
        """About a row, or about the header if that is None."""
        where = self._header_line if row is None else self.lines[row]
        return checks.InputError(
            f"{self.source}{f', {self._unit} {where}' * bool(where or row is not None)}: {message}"
        )

    def find(self, names: Iterable[str]) -> int | None:
        keys = set(map(column_key, names))
        found = [i for i, name in enumerate(self.header) if column_key(name) in keys]
        if len(found) > 1:
            raise self.error(None, f"the columns {self.header[found[0]]!r} and {self.header[found[1]]!r} mean the same")
        return found[0] if found else None

    def need(self, what: str, names: Iterable[str]) -> int:
        if (found := self.find(names)) is None:
            raise self.error(None, f"no column is named {what}. There are: {', '.join(self.header):.300}")
        return found

    def numbers(self, column: Column, what: Callable[[int], str], truths: Mapping[str, float] = TRUTH) -> Floats:
        """For each distinct text; NaN where it is missing. A file's decimal mark is a point or a comma, but not
        both."""
        values, marked = np.full(len(column.texts), np.nan), dict[str, tuple[int, bool]]()
        for code, text in enumerate(column.texts):
            if (lower := text.lower()) not in MISSING:
                try:
                    written = text.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?")
                    values[code] = truths[lower] if lower in truths else float(written)
                    fault = "" if abs(values[code]) <= checks.MAX_MAGNITUDE else "but it must be finite"
                except ValueError:
                    fault = "which is not a number"
                if fault:
                    row = int((column.codes == code).argmax())
                    raise self.error(row, f"{what(row)} is {text!r:.60}, {fault}")
                if (mark := "," if "," in text else "." if "." in text else "") and marked.get(mark, (0, True))[1]:
                    marked[mark] = marked.get(mark, (code,))[0], bool(_GROUPED.fullmatch(text))
        for mark, (code, grouped) in marked.items():
            self._marks[mark].append((int((column.codes == code).argmax()), column.texts[code], grouped))
        return values

    def scores(self, column: Column, what: Callable[[int], str]) -> Floats:
        """As `numbers`, or thumbs if it has no numbers. Among them, "no" could as well mean that there is no score."""
        return self.numbers(column, what, TRUTH if any(map(re.compile(r"\d").search, column.texts)) else THUMBS)

    def check_decimal_marks(self) -> None:
        commas, points = self._marks[","], self._marks["."]
        if commas and points:
            other = f"{points[0][1]} on {self._unit} {self.lines[points[0][0]]}"
            raise self.error(commas[0][0], f"{commas[0][1]} has a comma, but {other} has a point. Use one decimal mark")
        if commas and all(grouped for *_, grouped in commas):
            raise self.error(commas[0][0], f"the comma in {commas[0][1]} may mark decimals or thousands. Use a point")
        if points and self.separator == ";" and all(grouped for *_, grouped in points):
            message = f"in a file with semicolons, the point in {points[0][1]} may mark decimals or thousands"
            raise self.error(points[0][0], f"{message}. Leave out the mark for thousands, or add a digit")

    def fill(self, wanted: Iterable[int], chunks: Iterable[tuple[Sequence[int], Sequence[Sequence[str]]]]) -> None:
        """Keep these columns. A chunk holds some rows' lines, and the rows."""
        numbers = {i: defaultdict[str, int](itertools.count().__next__) for i in wanted}
        parts: dict[int, list[Any]] = {i: [np.zeros(0, np.uint8)] for i in (*numbers, -1)}
        count = 0
        for lines, rows in chunks:
            if (count := count + len(rows)) > MAX_ROWS:
                raise checks.InputError(f"{self.source}: there are more rows than the limit of {MAX_ROWS:,}")
            cells = list(zip(*rows, strict=True))
            for i, number in numbers.items() if rows else ():
                kind = np.min_scalar_type(len(number) + len(rows))
                parts[i].append(np.fromiter(map(number.__getitem__, cells[i]), kind, len(rows)))
            parts[-1].append(np.array(lines, dtype=np.uint32))
        self.lines = np.concatenate(parts.pop(-1))
        for i, number in numbers.items():
            self.columns[i] = Column(self.header[i], np.concatenate(parts.pop(i)), [text.strip() for text in number])


Wanted = Callable[[Table], Iterable[int]]  # picks columns by the header


def from_frame(frame: Any, source: str, wanted: Wanted) -> Table:
    table = Table(source, list(map(str, frame.columns)), "row", 0)
    if len(frame) > MAX_ROWS:
        raise checks.InputError(f"{source}: there are more rows than the limit of {MAX_ROWS:,}")
    for i in wanted(table):
        cells = frame.iloc[:, i]
        codes, distinct = (cells.map(as_text) if cells.dtype == object else cells).factorize(use_na_sentinel=False)
        table.columns[i] = Column(table.header[i], codes, [as_text(x).strip() for x in distinct])
    return table


def from_csv(lines: Iterable[str], source: str, is_header: Callable[[set[str]], bool], wanted: Wanted) -> Table | None:
    """Lines above the header are a title. None if there is no header."""
    lines = iter(lines)
    for number, line in enumerate(itertools.islice(lines, TITLE_LINES), 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            if is_header(set(map(column_key, header))):
                table = Table(source, header, header_line=number)
                table.separator = separator
                table.fill(wanted(table), _chunks(table, lines, number))
                return table
    return None


def _chunks(table: Table, lines: Iterator[str], header_line: int) -> Iterator[tuple[Sequence[int], list[list[str]]]]:
    def watched() -> Iterator[list[str]]:
        while some := list(itertools.islice(lines, ROWS_AT_ONCE)):
            table.unfinished = not some[-1].endswith("\n")
            yield some

    width, first, short, last = len(table.header), header_line + 1, list[int](), 0
    reader = csv.reader(
        itertools.chain.from_iterable(watched()), delimiter=table.separator, skipinitialspace=True, strict=True
    )
    try:
        while rows := list(itertools.islice(reader, ROWS_AT_ONCE)):
            numbers: Any = np.arange(first, first + len(rows))
            first = header_line + reader.line_num + 1
            if any(len(row) != width or not row[0] for row in rows):
                kept = [(int(n), row) for n, row in zip(numbers, rows, strict=True) if "".join(row).strip()]
                for number, row in kept:
                    if "".join(row[width:]).strip():
                        found = (
                            f"the row has {len(row)} fields and the header {width}: {table.separator.join(row)!r:.80}"
                        )
                        raise checks.InputError(f"{table.source}, line {number}: {found}")
                short = [*short, *(number for number, row in kept if len(row) < width)][-2:]
                numbers, rows = [n for n, _ in kept], [(row + [""] * width)[:width] for _, row in kept]
            last = numbers[-1] if rows else last
            yield numbers, rows
    except csv.Error as error:
        raise checks.InputError(f"{table.source}, line {header_line + reader.line_num}: bad quoting: {error}") from None
    if short == [last]:
        raise checks.InputError(f"{table.source}, line {last}: the last row has too few fields, so it may be cut short")

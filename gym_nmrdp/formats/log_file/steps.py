"""Episodes from a table with a row for each step."""

import re
from typing import Any

import numpy as np
lazy import pandas as pd

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats
from gym_nmrdp.formats.log_file.columns import Request
from gym_nmrdp.formats.log_file.episodes import Found
from gym_nmrdp.formats.log_file.labels import whole_number
from gym_nmrdp.formats.log_file.table import FLAGS, Column, Table
from gym_nmrdp.formats.log_file.writing import VERSION

CLOCK = 10**8  # a step number past this is a time


def episode_name(text: str) -> str:
    number = whole_number(text)
    return text if number is None else str(number)


def check_version(table: Table, column: Column) -> None:
    for code, text in enumerate(column.texts):
        if text and whole_number(text) != VERSION:
            message = f"the format version is {text!r}, and this release reads {VERSION}"
            raise table.error((column.codes == code).argmax(), message)


class StepRows:
    def __init__(self, table: Table, request: Request) -> None:
        self._table, self._roles = table, request.roles(table)
        self._column = {role: table.columns[i] for role, i in self._roles.single.items()}
        if "format_version" in self._column:
            check_version(table, self._column["format_version"])
        self._episode, self._names = self._episodes()

    def found(self) -> Found:
        table, label = self._table, self._labels()
        self._check_streams()
        scores, is_scored = self._scores()
        rows = self._ordered(label.each(len, bool), is_scored)
        lengths = np.bincount(self._episode[rows], minlength=len(self._names))
        if not lengths.all():
            row = (self._episode == lengths.argmin()).argmax()
            raise table.error(row, f"{self._named(row)} has a score but no steps")
        words = [i for i, name in enumerate(self._names) if not name.isdigit()]
        if (
            len(words) == 1 < len(self._names)
            and lengths[words[0]] == 1
            and whole_number(self._names[words[0]]) is None
        ):
            name = self._names[words[0]]
            raise checks.InputError(f"{table.source}: the row {name!r} looks like a summary, not an episode. Remove it")
        features = np.empty((lengths.sum(), len(self._roles.features)))
        for j, i in enumerate(self._roles.features):
            features[:, j] = self._complete(table.columns[i], rows)
        table.check_decimal_marks()
        return Found(self._names, lengths, scores, label.codes[rows], label.texts, features)

    def _named(self, row: Any) -> str:
        return f"episode {self._names[self._episode[row]]!r}"

    def _episodes(self) -> tuple[Any, list[str]]:
        """Each row's episode, numbered in the order in which they first appear."""
        columns = [self._table.columns[i] for i in self._roles.episode]
        for column in columns:
            if "" in column.texts:
                row = (column.codes == column.texts.index("")).argmax()
                raise self._table.error(row, "the episode is not given. Fill it in on every row")
        key = columns[0] if len(columns) == 1 else _combined(columns, lambda texts: "/".join(map(episode_name, texts)))
        numbers: dict[str, int] = {}
        return key.each(lambda text: numbers.setdefault(episode_name(text), len(numbers)), np.int32), list(numbers)

    def _labels(self) -> Column:
        table, count = self._table, len(self._episode)
        if self._roles.propositions:
            flags = [self._flag(table.columns[i], name) for i, name in self._roles.propositions.items()]
            return _combined(flags, lambda names: repr(list(filter(None, names))) if any(names) else "")
        label = self._column.get("label", Column("", np.zeros(count, dtype=np.uint8), ["-"]))
        if (
            table.unfinished
            and count
            and label.name == table.header[-1]
            and (label.codes == label.codes[-1]).sum() == 1
        ):
            whole = [text for text in label.texts if text.startswith(label.at(-1)) and text != label.at(-1)]
            if whole:
                message = f"the file ends in the label {label.at(-1)!r}, which may be {whole[0]!r} cut short"
                raise table.error(-1, f"{message}. If it is whole, end the line")
        return label

    def _flag(self, column: Column, name: str) -> Column:
        """An empty cell is false only in a column that writes false in no other way."""
        values = self._table.numbers(column, lambda _: column.name, FLAGS)
        bad = ~np.isin(values, (0, 1)) & ~(np.isnan(values) & (0 not in values))
        if bad.any():
            row = bad[column.codes].argmax()
            raise self._table.error(row, f"{column.name} is {column.at(row)!r:.60}, but it must be true or false")
        return Column(column.name, (values == 1).astype(np.uint8)[column.codes], ["", name.strip()])

    def _check_streams(self) -> None:
        for column in (self._table.columns[i] for i in self._roles.streams):
            numbers: dict[str, int] = {"": -1}
            stream = np.array([numbers.setdefault(episode_name(x), len(numbers)) for x in column.texts])[column.codes]
            one = np.full(len(self._names), -1)
            np.maximum.at(one, self._episode, stream)
            if (mixed := (stream != one[self._episode]) & (stream >= 0)).any():
                both = [column.name, *(self._table.header[i] for i in self._roles.episode)]
                raise self._table.error(
                    mixed.argmax(),
                    f"{self._named(mixed.argmax())} has several values of {column.name}, so it may be several "
                    "episodes. "
                    f'If so give columns={{"episode": {both}}}, and if not rename that column',
                )

    def _complete(self, column: Column, rows: Any) -> Floats:
        values = self._table.numbers(column, lambda _: column.name)[column.codes[rows]]
        if np.isnan(values).any():
            row = np.arange(len(column.codes))[rows][np.isnan(values).argmax()]
            raise self._table.error(row, f"{column.name} is {column.at(row)!r}, which is not a number")
        return np.asarray(values)

    def _scores(self) -> tuple[Floats, Bools]:
        """Each episode's, and which rows hold an episode's total."""
        table, episode, scores = self._table, self._episode, np.full(len(self._names), np.nan)
        if (column := self._column.get("score", self._column.get("step_reward"))) is None:
            return scores, np.zeros(len(episode), dtype=bool)
        read = table.numbers if "step_reward" in self._column else table.scores
        values = read(column, lambda row: f"the score of {self._named(row)}")
        given = ~np.isnan(values)[column.codes]
        if "step_reward" in self._column:
            if (gaps := ~given & (np.bincount(episode, given, len(scores)) > 0)[episode]).any():
                raise table.error(gaps.argmax(), f"a step of {self._named(gaps.argmax())} has no {column.name}")
            return np.bincount(episode, values[column.codes], len(scores)).astype(float), given
        rows = np.flatnonzero(given & (_changes(episode) | _changes(column.codes)))
        owners, first = np.unique(episode[rows], return_index=True)
        scores[owners] = values[column.codes[rows[first]]]
        for row in rows[~np.isclose(values[column.codes[rows]], scores[episode[rows]], rtol=1e-12, atol=0)][:1]:
            before = rows[first[owners.searchsorted(episode[row])]]
            raise table.error(
                row,
                f"{self._named(row)} has the score {values[column.codes[row]]:g} here and "
                f"{scores[episode[row]]:g} on line "
                f"{table.lines[before]}. An episode has one name and one total. If these are per-step rewards, and not "
                "running totals, name the column step_reward",
            )
        return scores, given

    def _ordered(self, labelled: Bools, scored: Bools) -> Any:
        """The rows that are steps, by episode and then in order. A row with a score and nothing else is not one."""
        table, episode = self._table, self._episode
        if (column := self._column.get("step", self._column.get("time"))) is None:
            if (back := np.diff(episode) < 0).any():
                row = back.argmax() + 1
                raise table.error(
                    row, f"{self._named(row)} comes back after others. Add a step column to give the order"
                )
            if scored.any() and (labelled != scored).all() and "step_reward" not in self._column:
                raise checks.InputError(
                    f"{table.source}: every score is on a row with no label, which may or may not be a step. Add "
                    "a step column"
                )
            return slice(None)
        placed = column.each(len, bool)
        if (unplaced := ~placed & (labelled | ~scored)).any():
            raise table.error(unplaced.argmax(), f"the row gives no {column.name}, though others do")
        place, counted = self._places(column)
        rows: Any = slice(None) if placed.all() else np.flatnonzero(placed)
        owner, at = episode[rows], place[column.codes[rows]]
        in_order = (np.diff(owner) >= 0).all() and ((at[1:] >= at[:-1]) | _changes(owner)[1:]).all()
        if not in_order:
            rows = np.arange(len(episode))[rows][np.lexsort((at, owner))]
            owner, at = episode[rows], place[column.codes[rows]]
        starts = _changes(owner)
        if counted:
            self._check_counted(owner, at, starts)
        elif not in_order and (tied := (at[1:] == at[:-1]) & ~starts[1:]).any():
            disordered = np.isin(owner, owner[1:][(np.diff(rows) < 0) & ~starts[1:]])[1:]
            for row in rows[1:][tied & disordered][:1]:
                raise table.error(
                    row, f"{self._named(row)} has the time {column.at(row)} twice, and its rows are not in order"
                )
        return rows

    def _places(self, column: Column) -> tuple[Any, bool]:
        """What each distinct text stands for, and whether those count steps or are times."""
        texts = [text or column.texts[column.texts[0] == ""] for text in column.texts]
        wholes: list[Any] = list(map(whole_number, texts))
        if None not in wholes:
            counted = "step" in self._column and min(wholes, default=0) < CLOCK and "stamp" not in column.name.lower()
            return np.array(wholes, dtype=np.int32 if max(map(abs, wholes), default=0) < 2**30 else np.int64), counted
        if all(re.fullmatch(r"\d{1,19}", text) for text in texts):
            return np.array(list(map(int, texts)), dtype=np.uint64), False
        if not re.match(r"\d{4}-\d\d-\d\d", texts[0]):
            return self._table.numbers(
                column._replace(texts=texts), lambda _: "the step (a number, or a time like 2026-01-31 14:30:00)"
            ), False
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if times.hasnans:
            row = times.isna()[column.codes].argmax()
            raise self._table.error(row, f"the time is {column.at(row)!r:.60}. Write it like 2026-01-31 14:30:00")
        return times.to_numpy("datetime64[ns]"), False

    def _check_counted(self, owner: Any, steps: Any, starts: Bools) -> None:
        """Steps count from 0 or 1 in each episode, or run on from one episode to the next."""
        source, jumps = self._table.source, np.diff(steps)
        for at in np.flatnonzero((jumps != 1) & ~starts[1:])[:1]:
            twice = f"has step {steps[at]} twice. If envs share episode numbers, name their column too in columns"
            fault = twice if jumps[at] == 0 else f"lacks step {steps[at] + 1}"
            raise checks.InputError(f"{source}: episode {self._names[owner[at]]!r} {fault}")
        firsts, lasts = steps[starts], steps[np.roll(starts, -1)]
        gaps, usual = np.sort(firsts)[1:] - np.sort(lasts)[:-1], min(firsts.min(initial=1), 1)
        runs_on = len(gaps) and (gaps > 0).all() and (len(gaps) > 1 or gaps[0] == 1)
        if (late := firsts > usual).any() and not runs_on:
            name = self._names[owner[starts][late.argmax()]]
            raise checks.InputError(
                f"{source}: episode {name!r} lacks step {usual}: it starts at step {firsts[late.argmax()]}"
            )


def _changes(values: Any) -> Bools:
    """Whether each differs from the one before."""
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _combined(columns: list[Column], spell: Any) -> Column:
    """One text for each distinct row of several columns, in the order in which they first appear."""
    codes = np.zeros(len(columns[0].codes), dtype=np.int64)
    for column in columns:
        _, first, codes = np.unique(codes * len(column.texts) + column.codes, return_index=True, return_inverse=True)
    return Column("", first.argsort().argsort()[codes], [spell([x.at(row) for x in columns]) for row in np.sort(first)])

"""Logged episodes, and how rows become them whatever the file's format. docs/learning.md has the formats."""

import math
import re
import warnings
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, label_name
from gym_nmrdp.arrays import Floats, Ints

MAX_STEPS = 50_000_000
_WHOLE = re.compile(r"(\d+)(?:[.,]0*)?")


@dataclass(frozen=True, eq=False, repr=False)
class EpisodeLog:
    """For each episode, its name, its labels [T], its score, and any real-valued features [T, F]."""

    names: list[str]
    words: list[Ints]
    scores: Floats
    alphabet: Alphabet
    features: list[Floats]

    def __repr__(self) -> str:
        return f"EpisodeLog({len(self.words):,} episodes, {len(self.alphabet)} labels)"


@dataclass(slots=True)
class _Episode:
    labels: "array[int]" = field(default_factory=lambda: array("q"))
    steps: "array[int]" = field(default_factory=lambda: array("q"))
    features: "array[float]" = field(default_factory=lambda: array("d"))
    score: float | None = None
    score_line: int = 0


class LogBuilder:
    """Collects steps and scores as a reader meets them."""

    def __init__(self, source: str, n_features: int) -> None:
        self.source, self._n_features, self._size = source, n_features, 0
        self.episodes: dict[str, _Episode] = {}
        self._numbers: dict[str, int] = {}  # of each label as written
        self._latest: str | None = None

    @property
    def n_labels(self) -> int:
        return len(self._numbers)

    def error(self, line: int, message: str) -> checks.InputError:
        return checks.InputError(f"{self.source}, line {line}: {message}")

    def begin(self, line: int, name: str) -> None:
        """An episode that is given whole."""
        if name in self.episodes:
            raise self.error(line, f"episode {name!r} is given twice")
        self.episodes[name], self._latest = _Episode(), name

    def add_step(self, line: int, name: str, label: str, step: int | None, features: Sequence[float] = ()) -> None:
        episode = self.episodes.get(name)
        if episode is None:
            episode = self.episodes[name] = _Episode()
        elif step is None and name != self._latest:
            raise self.error(line, f"episode {name!r} comes back after others. Add a step column to give the order")
        self._latest, self._size = name, self._size + 1
        if self._size > MAX_STEPS:
            raise self.error(line, f"the log has more steps than the limit of {MAX_STEPS:,}")
        episode.labels.append(self._numbers.setdefault(label, len(self._numbers)))
        if step is not None:
            episode.steps.append(step)
        if features:
            episode.features.extend(features)

    def set_score(self, line: int, name: str, score: float, *, add: bool = False) -> None:
        episode = self.episodes.get(name)
        if episode is None:
            raise self.error(line, f"episode {name!r} has a score but no steps before it")
        if not abs(score) <= checks.MAX_MAGNITUDE:
            raise self.error(line, f"episode {name!r} has the score {score}, but a score must be finite")
        if episode.score is None or add:
            episode.score, episode.score_line = score + (episode.score or 0.0), line
        elif not math.isclose(score, episode.score, rel_tol=1e-12):
            raise self.error(
                line,
                f"episode {name!r} has the score {score:g} here and {episode.score:g} on line {episode.score_line}. "
                "An episode has one name and one total. If these are per-step rewards, and not running totals, "
                "name the column step_reward",
            )

    def finish(self) -> EpisodeLog:
        if not self.episodes:
            raise checks.InputError(f"{self.source}: the log holds no episodes")
        letters = [letter_of(text) for text in self._numbers]
        alphabet = tuple(sorted(set(letters), key=lambda x: (len(x), [(len(name), name) for name in sorted(x)])))
        self._warn_of_case(alphabet)
        number = {letter: label for label, letter in enumerate(alphabet)}
        renumbered, words, features = np.array([number[x] for x in letters], dtype=np.int64), [], []
        for name, episode in self.episodes.items():
            if episode.score is None:
                raise checks.InputError(f"{self.source}: episode {name!r} has no score")
            order = self._order(name, episode)
            words.append(renumbered[np.asarray(episode.labels)[order]])
            features.append(np.asarray(episode.features).reshape(len(order), self._n_features)[order])
        scores = np.array([episode.score for episode in self.episodes.values()])
        return EpisodeLog(list(self.episodes), words, scores, alphabet or (frozenset(),), features)

    def _order(self, name: str, episode: _Episode) -> Ints:
        steps = np.asarray(episode.steps)
        if not len(steps):
            return np.arange(len(episode.labels))
        if len(steps) < len(episode.labels):
            raise checks.InputError(f"{self.source}: only some rows of episode {name!r} give their step")
        order = steps.argsort()
        jumps = np.diff(steps[order])
        if (jumps != 1).any():
            at = int((jumps != 1).argmax())
            fault = f"has step {steps[order[at]]} twice" if jumps[at] == 0 else f"lacks step {steps[order[at]] + 1}"
            raise checks.InputError(f"{self.source}: episode {name!r} {fault}")
        return order

    def _warn_of_case(self, alphabet: Alphabet) -> None:
        seen: dict[str, str] = {}
        for name in map(label_name, alphabet):
            if (other := seen.setdefault(name.casefold(), name)) != name:
                message = f"{self.source}: {other!r} and {name!r} are read as two labels"
                warnings.warn(message, checks.TaskWarning, stacklevel=2)


def whole_number(text: str) -> int | None:
    """Spreadsheets and pandas may write 3 as 3.0."""
    match = _WHOLE.fullmatch(text) if len(text) < 19 else None
    return int(match[1]) if match else None


def letter_of(text: str) -> frozenset[str]:
    """`a&b` is two propositions, `-` or nothing is none, and the number 3 is `l3`, as in an unnamed alphabet."""
    text = text.strip()
    if (number := whole_number(text)) is not None:
        return frozenset({f"l{number}"})
    return frozenset(name.strip() for name in from_cell(text).split("&")) - {"", "-"}


def to_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def from_cell(cell: str) -> str:
    return cell[1:] if to_cell(cell[1:]) == cell else cell

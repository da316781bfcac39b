"""Logged episodes, whatever the file's format. docs/learning.md has the formats."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.formats.log_file.labels import alphabet_of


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


class Found(NamedTuple):
    """Episodes as a reader found them, end to end. Step i has the label `texts[codes[i]]`. A missing score is NaN."""

    names: list[str]
    lengths: Ints
    scores: Floats
    codes: Any
    texts: list[str]
    features: Floats


def joined(one: Found, other: Found) -> Found:
    return Found(
        one.names + other.names,
        np.append(one.lengths, other.lengths),
        np.append(one.scores, other.scores),
        np.append(one.codes, other.codes + len(one.texts)),
        one.texts + other.texts,
        np.concatenate([one.features, other.features]),
    )


def finished(found: Found, source: str, unscored: str) -> EpisodeLog:
    """`unscored` episodes are those to "refuse", "skip" or "keep"."""
    names, lengths, scores, codes, texts, features = found
    if (missing := np.isnan(scores)).any() and unscored == "refuse":
        raise checks.InputError(
            f"{source}: episode {names[missing.argmax()]!r} has no score. To leave such episodes out, use skip_unscored"
        )
    if missing.any() and unscored == "skip":
        steps, names = np.repeat(~missing, lengths), [name for name, out in zip(names, missing, strict=True) if not out]
        lengths, scores, codes, features = lengths[~missing], scores[~missing], codes[steps], features[steps]
    if not names:
        raise checks.InputError(f"{source}: the log holds no episodes" + " with a score" * bool(missing.any()))
    used, labels = np.zeros(len(texts), dtype=bool), np.zeros(len(texts), dtype=np.int64)
    used[codes] = True
    alphabet, labels[used] = alphabet_of([texts[code] for code in np.flatnonzero(used)], source)
    ends = lengths.cumsum()[:-1]
    return EpisodeLog(names, np.split(labels[codes], ends), scores, alphabet, np.split(features, ends))

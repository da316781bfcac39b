"""Finds a hidden machine's states by comparing what the same short tests add to the scores of different words."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from gym_nmrdp.arrays import Ints
from nmrdp_agents.planners.steering import Word
from nmrdp_agents.protocol import DoesNotFit

MAX_TESTS = 100_000
ROUNDING = 1e-9


def words_up_to(letters: Sequence[int], length: int) -> list[Word]:
    """Every word of 1 to `length` letters, shortest first."""
    lazily = (word for n in range(1, length + 1) for word in itertools.product(letters, repeat=n))
    words = list(itertools.islice(lazily, MAX_TESTS + 1))
    if len(words) > MAX_TESTS:
        raise DoesNotFit(f"{len(letters)} labels give more than {MAX_TESTS:,} tests of up to {length} of them")
    return words


class Scores:
    """The mean score of each word. With chance 1 - delta, every mean is always within `width` of the truth."""

    def __init__(self, n_letters: int, noise: float, delta: float) -> None:
        self._noise, self._delta, self._nats_per_letter = noise, delta, math.log(2 * max(n_letters, 1))
        self.counts: Counter[Word] = Counter()
        self.means: dict[Word, float] = {}
        self.out_of_reach: set[Word] = set()

    def record(self, word: Word, score: float) -> None:
        self.counts[word] += 1
        mean = self.means.get(word, 0.0)
        self.means[word] = mean + (score - mean) / self.counts[word]

    def width(self, word: Word) -> float:
        n, nats = self.counts[word], math.log(2 / self._delta) + len(word) * self._nats_per_letter
        return self._noise * math.sqrt((n + 1) * (math.log(n + 1) + 2 * nats)) / n + ROUNDING if n else math.inf


class ResidualTable:
    """A state is a word that leads to it. Each edge keeps the states that no test has yet told from its target."""

    def __init__(
        self, scores: Scores, letters: Sequence[int], tests: Sequence[Word], margin: float, max_states: int
    ) -> None:
        self._scores, self._letters, self._tests = scores, letters, tests
        self._margin, self._max_states = max(margin, 16 * ROUNDING), max_states
        self.access: list[Word] = [()]
        self._candidates = {(0, letter): [0] for letter in letters}
        self._settled: dict[tuple[int, int], int] = {}

    def next_state(self, n_labels: int) -> Ints:
        """The table so far. An edge that is not settled takes its first candidate."""
        table = np.repeat(np.arange(len(self.access))[:, None], n_labels, axis=1)
        for edge, target in (
            {edge: left[0] for edge, left in self._candidates.items() if left} | self._settled
        ).items():
            table[edge] = target
        return table

    def wanted(self) -> list[Word]:
        """Conclude what the scores allow. Returns the words that need more: none, once the table is complete."""
        wanted, waiting = dict[Word, None](), sorted(self._candidates)
        for edge in waiting:
            word = (*self.access[edge[0]], edge[1])
            doubts = {u: self._doubts(word, self.access[u]) for u in self._candidates.pop(edge)}
            alike = {u: words for u, words in doubts.items() if words is not None}
            # A new state waits for all earlier edges, so that each is named by its first word in breadth-first order.
            if all(alike.values()) and (alike or wanted):
                self._candidates[edge] = list(alike)
                wanted |= dict.fromkeys(next(iter(alike.values()), []))
            elif alike or len(self.access) == self._max_states:
                self._settled[edge] = next((u for u, words in alike.items() if not words), edge[0])
            else:
                self._settled[edge] = new = len(self.access)
                self.access.append(word)
                for left in self._candidates.values():
                    left.append(new)
                added = {(new, letter): list(range(new + 1)) for letter in self._letters}
                self._candidates |= added
                waiting.extend(added)
        return sorted(wanted, key=lambda word: (self._scores.counts[word], len(word)))

    def _doubts(self, one: Word, other: Word) -> list[Word] | None:
        """None if some test tells the two apart. Otherwise the words to score next: none, once no test can."""
        scores, wanted = self._scores, dict[Word, None]()
        for test in self._tests:
            words = one + test, other, one, other + test
            if any(word in scores.out_of_reach and not scores.counts[word] for word in words):
                continue
            widths = [scores.width(word) for word in words]
            means = [scores.means.get(word, 0.0) for word in words]
            difference, error = abs(means[0] + means[1] - means[2] - means[3]), sum(widths)
            if difference > error:
                return None
            if difference + error >= self._margin:
                vague = [word for word, width in zip(words, widths, strict=True) if 8 * width >= self._margin]
                vague = [word for word in vague if word not in scores.out_of_reach]
                fewest = min((scores.counts[word] for word in vague), default=0)
                wanted |= dict.fromkeys(word for word in vague if scores.counts[word] == fewest)
        return list(wanted)

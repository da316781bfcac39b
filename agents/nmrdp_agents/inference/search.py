"""Annealed Metropolis search for the machines of highest posterior: evidence less description length."""

import heapq
from collections.abc import Iterable

import numpy as np

from gym_nmrdp.arrays import Ints
from nmrdp_agents.inference.evidence import NOISE_FLOOR, Fit, Regression
from nmrdp_agents.inference.moves import DRAWS, description_length, propose
from nmrdp_agents.inference.sample import Sample

WORKING_WORDS = 400  # a larger sample is searched in parts of this size, and the finds are judged on all of it
KEPT = 8
HOT_WORDS, COLD_WORDS = 100.0, 400.0  # the evidence is tempered as if it came from this many words
PRIOR_WEIGHTS = 0.05, 0.3  # a weak prior lets a walk borrow spare states, and its last stretch gives them back


def posterior(fit: Fit) -> float:
    return fit.evidence - description_length(fit.next_state)


class Search:
    """`best` holds the best fits found so far, the very best first."""

    def __init__(
        self, sample: Sample, noise: float, max_states: int, rng: np.random.Generator, starts: Iterable[Ints] = ()
    ) -> None:
        sample.check_room_for(max_states)
        self._sample, self._noise, self._max_states, self._rng = sample, noise, max_states, rng
        self._whole = _Scores(sample, noise)
        self.blank = np.zeros((1, sample.n_labels), dtype=np.int64)
        self._judge([self.blank, *starts])

    @property
    def explained(self) -> bool:
        """Whether the best fit's errors are no larger than the noise could make them."""
        allowance = 1 + 1.5 / np.sqrt(self._whole.regression.count)
        return bool(self.best[0].error <= self._noise * allowance + NOISE_FLOOR)

    def anneal(self, start: Ints, steps: int) -> None:
        scores = self._whole if len(self._sample) <= WORKING_WORDS else _Scores(self._informative_part(), self._noise)
        count = scores.regression.count
        shares = np.geomspace(min(HOT_WORDS / count, 1), min(COLD_WORDS / count, 1), steps)
        self._walk(scores, start, shares.tolist(), self._rng.uniform(*PRIOR_WEIGHTS))
        self._walk(scores, scores.leaders(1)[0], [1.0] * (steps // 8), 1.0)
        self._judge(scores.leaders(KEPT))

    def polish(self, steps: int) -> None:
        """A cold walk on the whole sample, where effects too weak for a part of it show."""
        self._walk(self._whole, self.best[0].next_state, [1.0] * steps, 1.0)
        self._judge([])

    def _walk(self, scores: "_Scores", table: Ints, shares: list[float], prior_weight: float) -> None:
        evidence, length = scores.of(table)
        draws, slack = self._rng.random((len(shares), DRAWS)), self._rng.exponential(size=len(shares)).tolist()
        for share, drawn, allowed in zip(shares, draws, slack, strict=True):
            proposal = propose(table, drawn, self._max_states)
            new_evidence, new_length = scores.of(proposal)
            if share * (evidence - new_evidence) + prior_weight * (new_length - length) < allowed:
                table, evidence, length = proposal, new_evidence, new_length

    def _judge(self, tables: list[Ints]) -> None:
        for table in tables:
            self._whole.of(table)
        self.best = [self._whole.regression.fit(table) for table in self._whole.leaders(KEPT)]

    def _informative_part(self) -> Sample:
        """Drawn by equal shares at random, for unusual scores, and for what the best fit gets wrong."""
        sample = self._sample
        chances = np.full(len(sample), 1 / len(sample))
        for guess in (np.median(sample.mean), self.best[0].predict(sample)):
            excess = np.maximum((sample.mean - guess) ** 2 - 6 * self._noise**2 / sample.weight - NOISE_FLOOR**2, 0)
            chances += excess / (excess.sum() or 1.0)
        keys = self._rng.exponential(size=len(sample)) / chances
        return sample.take(np.argpartition(keys, WORKING_WORDS)[:WORKING_WORDS])


class _Scores:
    """The evidence and description length of each table tried on one sample. Walks revisit tables often."""

    def __init__(self, sample: Sample, noise: float) -> None:
        self.regression = Regression(sample, noise)
        self._known: dict[bytes, tuple[float, float]] = {}

    def of(self, table: Ints) -> tuple[float, float]:
        key = table.tobytes()
        if key not in self._known:
            self._known[key] = self.regression.fit(table).evidence, description_length(table)
        return self._known[key]

    def leaders(self, count: int) -> list[Ints]:
        best = heapq.nsmallest(count, self._known.items(), key=lambda item: item[1][1] - item[1][0])
        return [np.frombuffer(key, np.int64).reshape(-1, self.regression.sample.n_labels).copy() for key, _ in best]

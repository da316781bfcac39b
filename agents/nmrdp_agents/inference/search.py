"""Annealed Metropolis search for the machines of highest posterior: evidence less description length."""

import heapq
from collections.abc import Iterable

import numpy as np

from gym_nmrdp.arrays import Ints
from gym_nmrdp.machine import automata
from nmrdp_agents.inference import moves
from nmrdp_agents.inference.evidence import NOISE_FLOOR, Fit, Regression
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.prior import description_length
from nmrdp_agents.inference.sample import rewards

WORKING_WORDS = 400  # a larger sample is searched in parts of this size, and the finds are judged on all of it
KEPT = 4
HEADROOM = 4  # a product with a flag has twice the states, and its counts are held twice
HOT_WORDS = 200.0  # the evidence is tempered as if it came from this many words at first, and from a part's at last
PRIOR_WEIGHT = 0.5  # a weak prior lets a walk borrow spare states, and its last stretch gives them back


def posterior(fit: Fit) -> float:
    return fit.evidence - description_length(fit.next_state)


class Search:
    """`best` holds the best fits found so far, the very best first."""

    def __init__(
        self, judge: Regression | Logistic, max_states: int, rng: np.random.Generator, starts: Iterable[Ints] = ()
    ) -> None:
        judge.sample.check_room_for(HEADROOM * max_states)
        self.judge, self._max_states, self._rng = judge, max_states, rng
        self._whole = _Fits(judge)
        self.blank = np.zeros((1, judge.sample.n_labels), dtype=np.int64)
        self._latest: list[Fit] = []
        self.consider([self.blank, *starts])

    @property
    def explained(self) -> bool:
        return self.judge.explains(self.best[0])

    def consider(self, tables: Iterable[Ints]) -> Fit:
        """Returns the best of these."""
        own = max((self._whole.of(table)[0] for table in tables), key=posterior)
        self.best = self._whole.leaders(KEPT)
        return own

    def anneal(self, start: Ints, steps: int) -> None:
        part = self._informative_part(self.judge.near(self.best[0]))
        fits, shares = _Fits(part), np.minimum(np.geomspace(HOT_WORDS, WORKING_WORDS, steps) / part.count, 1)
        self._walk(part, fits, start, shares.tolist(), PRIOR_WEIGHT)
        self._walk(part, fits, fits.leaders(1)[0].next_state, [1.0] * (steps // 8), 1.0)
        self._latest = [self.consider(fit.next_state for fit in fits.leaders(KEPT))]

    def polish(self, start: Ints, steps: int) -> None:
        """A cold walk on the whole sample, where effects too weak for a part of it show."""
        whole = self.judge.near(self._whole.of(start)[0])
        fits = self._whole if whole is self.judge else _Fits(whole)
        self._walk(whole, fits, start, [1.0] * steps, 1.0)
        self.consider(fit.next_state for fit in fits.leaders(KEPT))

    def _walk(self, data: Regression, fits: "_Fits", table: Ints, shares: list[float], prior_weight: float) -> None:
        rng, (here, here_length) = self._rng, fits.of(table)
        kinds, draws = rng.integers(moves.MOVES, size=len(shares)).tolist(), rng.random((len(shares), moves.DRAWS))
        for share, move, drawn, slack in zip(shares, kinds, draws, rng.exponential(size=len(shares)), strict=True):
            table = here.next_state
            table = (
                _pruned(moves.flagged(table, drawn), here, data)
                if move == moves.FLAG
                else moves.changed(table, move, drawn)
            )
            if len(table) <= self._max_states:
                fit, length = fits.of(table)
                if share * (here.evidence - fit.evidence) + prior_weight * (length - here_length) < slack:
                    here, here_length = fit, length

    def _informative_part(self, whole: Regression) -> Regression:
        """Drawn by equal shares at random, for unusual scores, for what the best fit gets wrong, and for what the
        winner on the part before gets wrong."""
        sample = whole.sample
        if len(sample) <= WORKING_WORDS:
            return whole
        chances = np.full(len(sample), 1 / len(sample))
        usual = np.full(len(sample), np.median(sample.mean))
        for guess in (usual, *(fit.predict(sample) for fit in (self.best[0], *self._latest))):
            excess = np.maximum((sample.mean - guess) ** 2 - 6 * whole.noise**2 / sample.weight - NOISE_FLOOR**2, 0)
            chances += excess / (excess.sum() or 1.0)
        keys = self._rng.exponential(size=len(sample)) / chances
        return Regression(sample.take(np.argpartition(keys, WORKING_WORDS)[:WORKING_WORDS]), whole.noise, whole.grain)


def _pruned(product: Ints, fit: Fit, data: Regression) -> Ints:
    """Keeps the flag only where it changes what is paid. The terms of `fit` are offered first, so that rewards which
    do not depend on the flag stay exactly equal."""
    terms, features = data.sample.features(fit.next_state)[fit.terms], data.sample.features(product)
    refined = data.fit(product, np.vstack([terms, features]))
    weights = np.bincount(refined.terms, refined.weights, len(terms) + len(features)).astype(float)
    with_flag = np.column_stack(rewards(weights[len(terms) :], *product.shape)[:2])
    without = np.column_stack(fit._replace(weights=weights[: len(terms)]).rewards()[:2])
    classes = np.array(automata.equivalence_classes(product, list(map(bytes, with_flag + np.tile(without, (2, 1))))))
    return moves.renumbered(classes[product[np.unique(classes, return_index=True)[1]]], int(classes[0]))


class _Fits:
    """The fit and description length of each table tried on one sample. Walks revisit tables often."""

    def __init__(self, judge: Regression | Logistic) -> None:
        self._judge, self._known = judge, dict[bytes, tuple[Fit, float]]()

    def of(self, table: Ints) -> tuple[Fit, float]:
        key = table.tobytes()
        if key not in self._known:
            self._known[key] = self._judge.fit(table), description_length(table)
        return self._known[key]

    def leaders(self, count: int) -> list[Fit]:
        return [fit for fit, _ in heapq.nsmallest(count, self._known.values(), key=lambda x: x[1] - x[0].evidence)]

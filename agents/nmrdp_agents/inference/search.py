"""Annealed Metropolis search for the machines of highest posterior: evidence less description length."""

import copy
import heapq
from collections.abc import Iterable

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from nmrdp_agents.inference import moves
from nmrdp_agents.inference.evidence import Fit, Regression
from nmrdp_agents.inference.factors import STATE_NATS, Factors, description, n_features, product, size
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.sample import WORKING_WORDS
from nmrdp_agents.inference.sketch import sketch
from nmrdp_agents.inference.stepwise import NOISE_FLOOR

SKETCHED_WORDS = 4000  # a leap gives up most changes after a few words, and so can afford a part of this size
FINALISTS = 4  # of a walk on a part
CLIMB = 400  # steps
HEADROOM = 4  # to see whether `max_states` is in the way, machines up to this many times as large are tried
HOT_WORDS = 200.0  # the evidence is tempered as if it came from this many words at first, and from a part's at last
PRIOR_WEIGHT = 0.5  # a weak prior lets a walk borrow spare states, and its last stretch gives them back


def posterior(fit: Fit) -> float:
    return fit.evidence - description(fit.factors)


class Search:
    """`best` is the best fit found so far."""

    def __init__(
        self,
        judge: Regression | Logistic,
        max_states: int,
        rng: np.random.Generator,
        starts: Iterable[Factors] = (),
        state_nats: float = STATE_NATS,
    ) -> None:
        judge.sample.check_room_for(HEADROOM * max_states)
        self.judge, self._max_states, self._rng = judge, max_states, rng
        self._state_nats, self._whole = state_nats, _Fits(judge, state_nats)
        self.blank = (np.zeros((1, judge.sample.n_labels), dtype=np.int64),)
        self._polishing = CLIMB // 2 * WORKING_WORDS // max(len(judge.sample), WORKING_WORDS)  # steps
        self._latest: list[Fit] = []
        self.consider([self.blank, *starts])

    @property
    def explained(self) -> bool:
        return self.judge.explains(self.best)

    def consider(self, candidates: Iterable[Factors]) -> Fit:
        """Returns the best of these."""
        own, _ = min(map(self._whole.of, candidates), key=_cost)
        self.best = self._whole.leaders(1)[0]
        return own

    def climb(self) -> None:
        """A walk from the best machine on a part of the sample, and then a shorter one on all of it."""
        self.anneal(self.best.factors, CLIMB)
        self.polish(self.best.factors, self._polishing)

    def leap(self, heeded: Bools) -> None:
        """Considers a `sketch` from the best machine. What lengths and covariates pay is taken off the scores first."""
        best, own = self.best, n_features(self.best.factors)
        part = self._informative_part(self.judge.near(best), SKETCHED_WORDS)
        apart = (best.terms >= own) | (best.terms == own - len(heeded) - 1)  # the second is the length
        scores = part.sample.mean - best._replace(weights=best.weights * apart).predict(part.sample)
        start = best._replace(weights=best.weights * ~apart).machine()
        self.consider([(sketch(start, part, scores, heeded, self._max_states, self._rng),)])

    def anneal(self, start: Factors, steps: int) -> None:
        part = self._informative_part(self.judge.near(self.best), WORKING_WORDS)
        fits = _Fits(part, self._state_nats)
        shares = np.minimum(np.geomspace(HOT_WORDS, WORKING_WORDS, steps) / part.count, 1)
        self._walk(fits, start, shares.tolist(), PRIOR_WEIGHT)
        self._walk(fits, fits.leaders(1)[0].factors, [1.0] * (steps // 8), 1.0)
        self._latest = [self.consider(fit.factors for fit in fits.leaders(FINALISTS))]

    def polish(self, start: Factors, steps: int) -> None:
        """A cold walk on the whole sample, where effects too weak for a part of it show."""
        whole = self.judge.near(self._whole.of(start)[0])
        fits = self._whole if whole is self.judge else _Fits(whole, self._state_nats)
        self._walk(fits, start, [1.0] * steps, 1.0)
        self.consider(fit.factors for fit in fits.leaders(FINALISTS))

    def shed_spare_states(self) -> None:
        """Merges pairs of states in the best machine's factors, in turn. A walk seldom draws the few that gain."""
        for high in range(max(map(len, self.best.factors)) - 1, 0, -1):
            factors = self.best.factors
            folds = [
                _tidied([*factors[:which], moves.folded(table, low, high), *factors[which + 1 :]])
                for which, table in enumerate(factors)
                if high < len(table)
                for low in range(high)
            ]
            self.consider([factors, *folds])

    def is_cramped(self, steps: int) -> bool:
        """Whether a walk that may use twice the states finds a better machine that needs them."""
        wider = copy.copy(self)
        wider._max_states, wider._whole = 2 * self._max_states, _Fits(self.judge, self._state_nats)
        wider.consider([self.best.factors])
        wider.anneal(self.best.factors, steps)
        return size(wider.best.factors) > self._max_states

    def _walk(self, fits: _Fits, start: Factors, shares: list[float], prior_weight: float) -> None:
        rng, (here, here_length) = self._rng, fits.of(start)
        kinds = rng.integers(moves.MOVES, size=len(shares)).tolist()
        draws = rng.random((len(shares), moves.DRAWS + 1))
        for share, move, drawn, slack in zip(shares, kinds, draws, rng.exponential(size=len(shares)), strict=True):
            factors = _proposed(here.factors, move, drawn)
            if size(factors) <= self._max_states:
                fit, length = fits.of(factors)
                if share * (here.evidence - fit.evidence) + prior_weight * (length - here_length) < slack:
                    here, here_length = fit, length

    def _informative_part(self, whole: Regression, count: int) -> Regression:
        """Drawn by equal shares at random, for unusual scores, for what the best fit gets wrong, and for what the
        winner on the part before gets wrong."""
        sample = whole.sample
        if len(sample) <= count:
            return whole
        chances = np.full(len(sample), 1 / len(sample))
        usual = np.full(len(sample), np.median(sample.mean))
        for guess in (usual, *(fit.predict(sample) for fit in (self.best, *self._latest))):
            excess = np.maximum((sample.mean - guess) ** 2 - 6 * whole.noise**2 / sample.weight - NOISE_FLOOR**2, 0)
            chances += excess / (excess.sum() or 1.0)
        keys = self._rng.exponential(size=len(sample)) / chances
        return Regression(sample.take(np.argpartition(keys, count)[:count]), whole.noise, whole.grain)


def _proposed(here: Factors, move: int, draws: Floats) -> Factors:
    factors, which, L = list(here), int(draws[-1] * len(here)), here[0].shape[1]
    if move == moves.GOAL:
        factors.append(moves.goal(L, draws))
    elif move == moves.JOIN:
        if len(factors) > 1:
            factors.append(product((factors.pop(which), factors.pop(int(draws[0] * len(factors)))))[0])
    else:
        factors[which] = moves.changed(factors[which], move, draws)
    return _tidied(factors)


def _tidied(factors: list[Ints]) -> Factors:
    kept = [table for table in factors if len(table) > 1] or factors[:1]
    return tuple(sorted(kept, key=np.ndarray.tobytes))


def _cost(known: tuple[Fit, float]) -> float:
    fit, length = known
    return length - fit.evidence


class _Fits:
    """The fit and description length of each candidate tried on one sample. Walks revisit them often."""

    def __init__(self, judge: Regression | Logistic, state_nats: float) -> None:
        self._judge, self._state_nats, self._known = judge, state_nats, dict[tuple[bytes, ...], tuple[Fit, float]]()

    def of(self, factors: Factors) -> tuple[Fit, float]:
        key = tuple(table.tobytes() for table in factors)
        if key not in self._known:
            self._known[key] = self._judge.fit(factors), description(factors, self._state_nats)
        return self._known[key]

    def leaders(self, count: int) -> list[Fit]:
        return [fit for fit, _ in heapq.nsmallest(count, self._known.values(), key=_cost)]

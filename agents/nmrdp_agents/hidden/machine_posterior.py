"""A posterior over hidden reward machines: a few weighted machines, each with Gaussian rewards."""

import math
from array import array
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gym_nmrdp.arrays import Floats
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.base_terms import BaseTerms
from nmrdp_agents.hidden.observations import SURPRISE_DEVIATIONS, Observation, observations
from nmrdp_agents.inference.evidence import NOISE_FLOOR, Fit, Regression
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.sample import Reading, Sample
from nmrdp_agents.inference.search import WORKING_WORDS, Search, posterior
from nmrdp_agents.models.ridge import PROBIT_SPREAD, Ridge
from nmrdp_agents.protocol import Episode, Setting, no_memory

MAX_STATES = 64
GROWTH = 0.25  # the search is run again when the data has grown by this share, or by far less after surprises
STEPS, ROUNDS = 1000, 4  # a search ends sooner if it explains the scores


class Hypothesis:
    """One candidate machine, with a Bayesian regression on its terms that is kept up to date between searches.

    It works in the units of the scores, one of which is `unit` spans. A weight's prior deviation is one span.
    """

    def __init__(self, fit: Fit, data: Regression, unit: float, verdicts: bool) -> None:
        self.fit, self.log_weight, self._unit, self._verdicts = fit, posterior(fit), unit, verdicts
        self._deviation = max(math.hypot(data.noise, NOISE_FLOOR), 0.0 if verdicts else fit.error)
        self._n_covariates = len(data.sample.covariates)
        self._ridge, root = Ridge(len(fit.terms) + 1, (self._deviation * unit) ** 2), np.sqrt(data.sample.weight)
        self._ridge.add_all(self._inputs(data.sample) * root[:, None], (data.sample.mean - fit.intercept) * root)

    def learn(self, one: Sample) -> bool:
        """Returns whether the score was a surprise."""
        inputs, score = self._inputs(one)[0], float(one.mean[0])
        if self._verdicts:
            log_chance = self._ridge.add_verdict(inputs, 2 * score - 1, self._deviation, PROBIT_SPREAD)
            self.log_weight += log_chance
            return -2 * log_chance > SURPRISE_DEVIATIONS**2
        whitened, error = self._ridge.whiten(inputs), score - self.fit.intercept - inputs @ self._ridge.estimate()
        variance = self._deviation**2 * (1 + whitened @ whitened)
        self.log_weight -= 0.5 * (math.log(variance) + error**2 / variance)
        self._ridge.add(inputs, score - self.fit.intercept)
        return bool(abs(error) > SURPRISE_DEVIATIONS * self._deviation)

    def draw(self, rng: np.random.Generator) -> tuple[MachineTables, Floats]:
        """A machine and the covariates' weights, in spans."""
        weights = self._ridge.estimate() + self._deviation * self._ridge.colour(rng.standard_normal(self._ridge.size))
        drawn = self.fit._replace(weights=self._unit * weights[:-1])
        return drawn.machine(), drawn.by_factor(self._n_covariates)[1]

    def _inputs(self, sample: Sample) -> Floats:
        inputs = np.ones((len(sample), self._ridge.size))
        inputs[:, :-1] = sample.features(self.fit.factors)[self.fit.terms].T
        return inputs


class Past(NamedTuple):
    """Each episode's word and total. `windfalls` says which episodes earned far more than the likeliest machine
    explains, and how many spans more."""

    words: list[bytes]
    totals: "array[float]"
    windfalls: dict[int, float]


class MachinePosterior:
    """A verdict alone does not rank an episode, so in `past` each search adds to it the total that the best machine
    predicts. `data` is what the latest search was given, and `unit` is in spans."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self._setting, self._rng, self._verdicts = setting, rng, setting.feedback == "preference"
        self.unit = setting.logit if self._verdicts else 1.0
        self.past, self._episodes = Past([], array("d"), {}), list[int]()  # the episode of each reading
        self._readings, self._scores = list[Reading](), list[float]()
        self._base, self._hypotheses = BaseTerms(setting), list[Hypothesis]()
        self._before: Episode | None = None
        self._searched, self._surprises = 0, 0

    @property
    def likeliest(self) -> Hypothesis | None:
        return max(self._hypotheses, key=lambda hypothesis: hypothesis.log_weight, default=None)

    def record(self, episode: Episode) -> None:
        self.past.words.append(episode.labels.astype(np.uint8).tobytes())
        self.past.totals.append(episode.total)
        for seen in observations(self._setting, episode, self._before, self._rng):
            self._learn(seen)
        self._before = episode
        if len(self._scores) > self._searched * (1 + GROWTH / min(1 + self._surprises, 4) ** 2):
            self._search()

    def sample(self) -> MachineTables:
        if not self._hypotheses:
            return MachineTables(
                no_memory(self._setting.n_labels), np.zeros((1, 1, self._setting.n_labels)), np.zeros(1)
            )
        noisy = np.array([x.log_weight for x in self._hypotheses]) + self._rng.gumbel(size=len(self._hypotheses))
        drawn = self._hypotheses[int(noisy.argmax())]
        machine, others = drawn.draw(self._rng)
        return machine._replace(reward=machine.reward + self._base.by_pair(others)[:, None, None])

    def _learn(self, seen: Observation) -> None:
        self._readings.append(seen.reading)
        self._scores.append(seen.score)
        self._episodes.append(len(self.past.words) - 1)
        one = Sample.unpooled([seen.reading], np.array([seen.score]), self._setting.n_labels, self._base.record(seen))
        likeliest = self.likeliest
        for hypothesis in self._hypotheses:
            self._surprises += hypothesis.learn(one) and hypothesis is likeliest

    def _search(self) -> None:
        L, scores, covariates = self._setting.n_labels, np.array(self._scores), self._base.covariates()
        if (likeliest := self.likeliest) is not None:
            expected = likeliest.fit.predict(Sample.unpooled(self._readings, scores, L, covariates))
            errors = scores - (expit(expected) if self._verdicts else expected)
            covariates = self._base.choose(likeliest.fit.by_factor(len(covariates))[1], errors)
        sample = Sample.of(self._readings, scores, L, covariates)
        judge = Logistic(sample) if self._verdicts else Regression(sample, self._setting.total_noise)
        search = Search(judge, MAX_STATES, self._rng, [x.fit.factors for x in self._hypotheses])
        for turn in range(ROUNDS):
            search.anneal(search.blank if turn == 1 else search.best[0].factors, STEPS)
            search.polish(search.best[0].factors, min(STEPS, 2 * STEPS * WORKING_WORDS // len(sample)))
            if search.explained:
                break
        self._hypotheses = [Hypothesis(fit, judge.near(fit), self.unit, self._verdicts) for fit in search.best]
        self.data, self._searched, self._surprises = judge.near(search.best[0]), len(scores), 0
        if self._verdicts:
            verdicts, none = np.append(0, 2 * scores - 1), np.zeros((len(covariates), len(self.past.words)))
            alone = Sample.unpooled(list(map(Reading, self.past.words)), verdicts, L, none)
            self.past = self.past._replace(totals=array("d", verdicts + search.best[0].predict(alone)))
        else:
            errors = scores - search.best[0].predict(Sample.unpooled(self._readings, scores, L, covariates))
            usual = (math.sqrt(2 * math.log(len(scores))) + 1) * max(search.best[0].error, self.data.noise, NOISE_FLOOR)
            self.past = self.past._replace(
                windfalls={self._episodes[n]: errors[n] for n in np.flatnonzero(errors > usual)}
            )

"""What is believed of a hidden reward machine: the likeliest transitions, and Gaussian rewards for them."""

from array import array

import numpy as np
from scipy.special import expit

from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.background import heeded_labels
from nmrdp_agents.hidden.base_terms import BaseTerms
from nmrdp_agents.hidden.hypothesis import Hypothesis
from nmrdp_agents.hidden.observations import SURPRISE_DEVIATIONS, Observation, observations
from nmrdp_agents.hidden.past import Past
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.sample import WORKING_WORDS, Reading, Sample
from nmrdp_agents.inference.search import Search
from nmrdp_agents.protocol import Episode, Setting, no_memory

MAX_STATES = 64
GROWTH = 0.25  # the search is run again when the data has grown by this share, or by far less after surprises
ROUNDS, EPISODES_A_ROUND = 6, 5  # a search may take so many rounds, and at first one more for so many episodes


class MachinePosterior:
    """A verdict alone does not rank an episode, so in `past` each search adds to it the total that the best machine
    predicts. `data` is what the latest search was given. `unit` is in spans."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self._setting, self._rng, self._verdicts = setting, rng, setting.feedback == "preference"
        self.unit = setting.logit if self._verdicts else 1.0
        self.past, self._episodes = Past(setting.horizon), list[int]()  # the episode of each reading
        self._readings, self._scores = list[Reading](), list[float]()
        self._base = BaseTerms(setting)
        self.likeliest: Hypothesis | None = None
        self._before: Episode | None = None
        self._searched, self._surprises = 0, 0
        self._heeded = heeded_labels(setting)

    def record(self, episode: Episode) -> None:
        self.past.record(episode)
        for seen in observations(self._setting, episode, self._before, self._rng):
            self._learn(seen)
        self._before = episode
        if len(self._scores) > self._searched * (1 + GROWTH / (1 + self._surprises) ** 2):
            self._search()

    def sample(self) -> MachineTables:
        """In spans, base rewards included. What every total has in common is spread over the steps. Preferences do
        not show that, so there a step that no term pays gets `setting.centre`."""
        if self.likeliest is None:
            return MachineTables(
                no_memory(self._setting.n_labels), np.zeros((1, 1, self._setting.n_labels)), np.zeros(1)
            )
        fit = self.likeliest.draw(self._rng)
        fit = fit._replace(weights=self.unit * fit.weights)
        machine, others = fit.machine(), fit.by_factor(len(self.data.sample.covariates))[2]
        level = fit.intercept / self._setting.horizon if self._setting.feedback == "trajectory" else 0.0
        return machine._replace(reward=machine.reward + level + self._base.by_pair(others)[:, None, None])

    @property
    def deviation(self) -> float:
        """Of a score about what the likeliest machine predicts, in spans."""
        return self.unit * self.likeliest.deviation if self.likeliest else 0.0

    def _learn(self, seen: Observation) -> None:
        self._readings.append(seen.reading)
        self._scores.append(seen.score)
        self._episodes.append(len(self.past) - 1)
        one = Sample.unpooled([seen.reading], np.array([seen.score]), self._setting.n_labels, self._base.record(seen))
        if self.likeliest is not None:
            miss = self.likeliest.learn(one)
            self._surprises += abs(miss) > SURPRISE_DEVIATIONS
            if not self._verdicts:
                self.past.note_miss(-1, miss)

    def _search(self) -> None:
        L, scores, covariates = self._setting.n_labels, np.array(self._scores), self._base.covariates()
        if (likeliest := self.likeliest) is not None:
            expected = likeliest.fit.predict(Sample.unpooled(self._readings, scores, L, covariates))
            errors = scores - (expit(expected) if self._verdicts else expected)
            covariates = self._base.choose(likeliest.fit.by_factor(len(covariates))[2], errors)
        search = self._searched_on(Sample.of(self._readings, scores, L, covariates))
        best, self.data = search.best, search.judge.near(search.best)
        self.likeliest = Hypothesis(best, self.data, self.unit, self._verdicts)
        self._searched, self._surprises = len(scores), 0
        if self._verdicts:
            verdicts, none = np.append(0, 2 * scores - 1), np.zeros((len(covariates), len(self.past)))
            alone = Sample.unpooled([Reading(word.tobytes()) for word in self.past.spelled], verdicts, L, none)
            self.past.totals = array("d", verdicts + best.predict(alone))
        else:
            errors = scores - best.predict(Sample.unpooled(self._readings, scores, L, covariates))
            self.past.misses = array("d", [0.0] * len(self.past))
            for episode, miss in zip(self._episodes, (errors / self.deviation).tolist(), strict=True):
                self.past.note_miss(episode, miss)

    def _searched_on(self, sample: Sample) -> Search:
        """Climbs and leaps, until the rounds are spent, or all is explained and one more gains nothing: a few wrong
        edges can hide in the noise. A climb sees only a part of a large sample, so leaps take over as it grows. A find
        pays until the run ends, so early episodes buy the most rounds."""
        judge = Logistic(sample) if self._verdicts else Regression(sample, self._setting.total_noise)
        starts = [self.likeliest.fit.factors] if self.likeliest else []
        search = Search(judge, MAX_STATES, self._rng, starts, state_nats=0.0)
        left = max(1 - len(self.past) / self._setting.episodes, 0)
        since = self._episodes[-1] - self._episodes[self._searched]
        for turn in range(ROUNDS + int(left**2 * since / EPISODES_A_ROUND)):
            before = search.best
            if turn and self._rng.random() > (WORKING_WORDS / (len(sample) + WORKING_WORDS)) ** 2:
                search.leap(self._heeded)
            else:
                search.climb()
            if turn and search.best is before and search.explained:
                break
        return search

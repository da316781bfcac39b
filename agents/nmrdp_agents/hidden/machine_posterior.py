"""A posterior over hidden reward machines, given totals: a few weighted machines, each with Gaussian rewards."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.base_terms import BaseTerms
from nmrdp_agents.inference.evidence import NOISE_FLOOR, Fit
from nmrdp_agents.inference.sample import Sample, rewards
from nmrdp_agents.inference.search import Search, posterior
from nmrdp_agents.models.ridge import Ridge
from nmrdp_agents.protocol import Episode, Setting

# The search is run again when the data has grown by this share, or by the smaller one after a surprise.
GROWTH, GROWTH_IF_SURPRISED, SURPRISE_DEVIATIONS = 0.25, 0.04, 3.0
ROUTINE_STEPS, HARD_STEPS = 1500, 5000
NEGLIGIBLE_NATS = 10.0
SPARE_DEVIATION = 0.05  # the prior of a reward that the sparse fit set to zero; the others have 1


class Hypothesis:
    """One transition table, with a Bayesian regression that is kept up to date between searches."""

    def __init__(self, fit: Fit, sample: Sample, noise: float) -> None:
        self.fit, self.log_weight = fit, posterior(fit)
        self._deviation = max(math.hypot(noise, NOISE_FLOOR), fit.error)
        features = sample.features(fit.next_state)
        self._kept = np.union1d(np.arange(fit.next_state.size + len(fit.next_state)), fit.terms)
        self._prior = np.where(np.isin(self._kept, fit.terms), 1.0, SPARE_DEVIATION)
        self._size, self._ridge = len(features), Ridge(len(self._kept) + 1, self._deviation**2)
        root = np.sqrt(sample.weight)
        self._ridge.add_all(self._inputs(features) * root[:, None], (sample.mean - fit.intercept) * root)

    def learn(self, one: Sample) -> float:
        """Returns the error of the prediction, in standard deviations of the noise."""
        inputs, score = self._inputs(one.features(self.fit.next_state))[0], float(one.mean[0]) - self.fit.intercept
        whitened, error = self._ridge.whiten(inputs), score - inputs @ self._ridge.estimate()
        variance = self._deviation**2 * (1 + whitened @ whitened)
        self.log_weight -= 0.5 * (math.log(variance) + error**2 / variance)
        self._ridge.add(inputs, score)
        return float(abs(error) / self._deviation)

    def weights(self, rng: np.random.Generator | None) -> Floats:
        """On `Sample.features`: a draw, or with no `rng` the sparse fit."""
        weights = np.zeros(self._size)
        if rng is None:
            weights[self.fit.terms] = self.fit.weights
        else:
            noise = self._deviation * self._ridge.colour(rng.standard_normal(self._ridge.size))
            weights[self._kept] = self._prior * (self._ridge.estimate() + noise)[:-1]
        return weights

    def _inputs(self, features: np.ndarray) -> Floats:
        inputs = np.ones((features.shape[1], self._ridge.size))
        inputs[:, :-1] = features[self._kept].T * self._prior
        return inputs


class MachinePosterior:
    """`words` and `scores` hold every episode, and `errors` what the best fit left of each at the latest search."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self._setting, self._rng = setting, rng
        self.words: list[bytes] = []
        self.scores: list[float] = []
        self.errors = np.zeros(0)
        self._base, self._hypotheses = BaseTerms(setting), list[Hypothesis]()
        self._surprised = False

    @property
    def likeliest(self) -> Hypothesis | None:
        return max(self._hypotheses, key=lambda hypothesis: hypothesis.log_weight, default=None)

    def record(self, episode: Episode) -> None:
        self.words.append(episode.labels.astype(np.uint8).tobytes())
        self.scores.append(self._setting.scaled_total(episode.total))
        covariates, likeliest = self._base.record(episode), self.likeliest
        one = Sample(
            self.words[-1:], self._setting.n_labels, np.ones(1), np.array(self.scores[-1:]), np.zeros(1), covariates
        )
        for hypothesis in self._hypotheses:
            self._surprised |= hypothesis.learn(one) > SURPRISE_DEVIATIONS and hypothesis is likeliest
        self._drop_negligible()
        if len(self.words) >= len(self.errors) * (1 + (GROWTH_IF_SURPRISED if self._surprised else GROWTH)):
            self._search()

    def sample(self) -> MachineTables:
        noisy = np.array([x.log_weight for x in self._hypotheses]) + self._rng.gumbel(size=len(self._hypotheses))
        return self.draw(self._hypotheses[int(noisy.argmax())], self._rng)

    def draw(self, hypothesis: Hypothesis, rng: np.random.Generator | None) -> MachineTables:
        next_state = hypothesis.fit.next_state
        edges, final, others = rewards(hypothesis.weights(rng), *next_state.shape)
        return MachineTables(next_state, edges + self._base.by_pair(others)[:, None, None], final)

    def _search(self) -> None:
        setting, scores, noise = self._setting, np.array(self.scores), self._setting.total_noise
        covariates = self._base.covariates()
        if (likeliest := self.likeliest) is not None:
            each = Sample(self.words, setting.n_labels, np.ones(len(scores)), scores, 0 * scores, covariates)
            in_use = rewards(likeliest.weights(None), *likeliest.fit.next_state.shape)[2]
            covariates = self._base.choose(in_use, scores - likeliest.fit.predict(each))
        sample = self.searched = Sample.of(self.words, scores, setting.n_labels, covariates)
        max_states = 4 + 2 * len(scores).bit_length()
        search = Search(sample, noise, max_states, self._rng, [x.fit.next_state for x in self._hypotheses])
        for warm in (True, False):
            search.anneal(search.best[0].next_state if warm else search.blank, ROUTINE_STEPS)
        for warm in (True, False):
            if not search.explained:
                search.anneal(search.best[0].next_state if warm else search.blank, HARD_STEPS)
        self._hypotheses = [Hypothesis(fit, sample, noise) for fit in search.best]
        self._drop_negligible()
        each = Sample(self.words, setting.n_labels, np.ones(len(scores)), scores, 0 * scores, covariates)
        self.errors, self._surprised = scores - search.best[0].predict(each), False

    def _drop_negligible(self) -> None:
        top = max((x.log_weight for x in self._hypotheses), default=0.0)
        self._hypotheses = [x for x in self._hypotheses if x.log_weight > top - NEGLIGIBLE_NATS]

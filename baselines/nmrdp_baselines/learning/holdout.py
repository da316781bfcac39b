"""Fit a model to most of a log, and compare it on the rest with one that has no memory."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from gym_nmrdp import InputError
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.formats.log_file.episodes import EpisodeLog
from nmrdp_agents import fit_machine

MIN_EPISODES, HELD_OUT_SHARE = 10, 0.2
CLEAR_DEVIATIONS, CLEAR_SHARE = 3.0, 0.001  # a clear gain is both, the second of the scores' variance
LARGE_SHARE = 0.1  # of the Markov model's error


class Comparison(NamedTuple):
    """Squared errors [n] on the held-out episodes: of the mean score, of a Markov model, and of `model`."""

    model: Any
    constant: Floats
    markov: Floats
    learned: Floats

    @property
    def gain(self) -> tuple[float, float]:
        """The fall in mean squared error from the Markov model to `model`, and its standard error."""
        gains = self.markov - self.learned
        return float(gains.mean()), float(gains.std(ddof=1) / math.sqrt(len(gains)))

    @property
    def history_matters(self) -> bool:
        gain, stderr = self.gain
        return bool(gain > CLEAR_DEVIATIONS * stderr and gain > CLEAR_SHARE * self.constant.mean() > 0)

    @property
    def promising(self) -> bool:
        """The gain is large, though there may be too few episodes to be sure of it."""
        return bool(self.gain[0] > max(LARGE_SHARE * self.markov.mean(), CLEAR_SHARE * self.constant.mean()))


def compare_machine(log: EpisodeLog, seed: int, max_states: int) -> Comparison:
    held, used = _split(log, seed)
    machine = fit_machine(
        [log.words[i] for i in used], log.scores[used], len(log.alphabet), seed, max_states=max_states
    )
    predicted = np.array([machine.total(log.words[i]) for i in held])
    return _comparison(machine, log, held, used, _linear_markov(log, used)[held], predicted)


def compare_network(log: EpisodeLog, seed: int, kind: str) -> Comparison:
    """The Markov model is the better on held-out episodes of the linear one and, given features, a network."""
    from nmrdp_baselines.deep.reward_fitting import fit_reward_model

    held, used = _split(log, seed)
    n_features, names = log.features[0].shape[1], list(map(label_name, log.alphabet))

    def steps(chosen: Ints) -> Sequence[Any]:
        return [np.column_stack([log.words[i], log.features[i]]) for i in chosen]

    def fitted(kind: str) -> Any:
        categories = [len(names)] + [0] * n_features
        return fit_reward_model(steps(used), log.scores[used], kind, categories=categories, labels=names, seed=seed)

    model, rivals = fitted(kind), [_linear_markov(log, used)[held]]
    if n_features:
        rivals.append(fitted("markov").predict(steps(held)))
    markov = min(rivals, key=lambda predicted: float(np.sum((predicted - log.scores[held]) ** 2)))
    return _comparison(model, log, held, used, markov, model.predict(steps(held)))


def _split(log: EpisodeLog, seed: int) -> list[Ints]:
    count = len(log.words)
    if count < MIN_EPISODES:
        raise InputError(f"the log has {count} episodes, and holding some out needs at least {MIN_EPISODES}")
    return np.split(np.random.default_rng(seed).permutation(count), [round(HELD_OUT_SHARE * count)])


def _comparison(model: Any, log: EpisodeLog, held: Ints, used: Ints, markov: Floats, learned: Floats) -> Comparison:
    return Comparison(model, *((x - log.scores[held]) ** 2 for x in (log.scores[used].mean(), markov, learned)))


def _linear_markov(log: EpisodeLog, used: Ints) -> Floats:
    """Least squares with a reward for each label, another for each last label, and a constant."""
    L, N = len(log.alphabet), len(log.words)
    columns = [np.concatenate([word, L + word[-1:], [2 * L]]) for word in log.words]
    bounds = np.cumsum([0, *map(len, columns)])
    counts = scipy.sparse.csr_array((np.ones(bounds[-1]), np.concatenate(columns), bounds), (N, 2 * L + 1))
    counts.sum_duplicates()
    mean = log.scores[used].mean()
    weights = scipy.sparse.linalg.lsqr(counts[used], log.scores[used] - mean, atol=1e-12, btol=1e-12, iter_lim=1000)[0]
    return np.asarray(mean + counts @ weights)

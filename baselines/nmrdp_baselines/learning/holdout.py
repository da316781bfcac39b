"""Fit a model to most of a log, and compare it on the rest with one that has no memory."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from scipy.special import expit

from gym_nmrdp import InputError, RewardMachine
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.formats.log_file.episodes import EpisodeLog
from nmrdp_agents import fit_machine
from nmrdp_agents.inference.logistic import logistic_weights
from nmrdp_agents.inference.rounds import Standing
from nmrdp_agents.inference.sample import MAX_LABELS
from nmrdp_baselines.learning.splits import Split, split_pairs, split_scores
lazy from nmrdp_baselines.deep.reward_fitting import fit_reward_model

CLEAR_DEVIATIONS, CLEAR_SHARE = 3.0, 0.001  # a clear gain is both, the second of the scores' variance
LARGE_SHARE = 0.1  # of the Markov model's error


class Comparison(NamedTuple):
    """Squared errors [n] on the held-out scores: of their mean, of a Markov model, and of `model`. Under the logistic
    link they are those of the predicted chances."""

    model: Any
    constant: Floats
    markov: Floats
    learned: Floats
    link: str = "identity"
    limited: bool = False  # as in `Standing`
    groups: Ints | None = None  # as in `Split`

    @property
    def gain(self) -> tuple[float, float]:
        """The fall in mean squared error from the Markov model to `model`, and its standard error."""
        gains = self.markov - self.learned
        groupings = [np.arange(len(gains))] + ([] if self.groups is None else [self.groups])
        # A few large groups can give too small an error by chance, so the rows' own is a floor.
        return float(gains.mean()), max(_standard_error(gains, groups) for groups in groupings)

    @property
    def history_matters(self) -> bool:
        gain, stderr = self.gain
        return bool(gain > CLEAR_DEVIATIONS * stderr and gain > CLEAR_SHARE * self.constant.mean() > 0)

    @property
    def promising(self) -> bool:
        """The gain is large, though there may be too few episodes to be sure of it."""
        return bool(self.gain[0] > max(LARGE_SHARE * self.markov.mean(), CLEAR_SHARE * self.constant.mean()))


def compare_machine(
    log: EpisodeLog,
    seed: int,
    max_states: int,
    link: str | None = None,
    compared: tuple[Ints, Floats] | None = None,
    progress: Callable[[Standing], object] = id,
) -> Comparison:
    """`compared` is what `read_pairs` gives, in place of the log's scores.

    With no `link`, comparisons get the logistic one. So do scores with two values, where a Markov model under that
    link does better than a machine without it, whose states would then only imitate a threshold.
    """
    if compared and link == "identity":
        raise InputError("comparisons are read under the logistic link, so leave out --link identity")
    pairs, scores = _in_random_order(*compared, seed) if compared else (None, log.scores)
    chosen = link or ("identity" if pairs is None else "logistic")
    if chosen == "logistic" and pairs is None:
        scores = _thumbs(log)
    held, used, _ = split = split_scores(len(scores), seed) if pairs is None else split_pairs(pairs, seed)
    words, among = ([log.words[i] for i in used], None) if pairs is None else (log.words, pairs[used])
    fitted = partial(fit_machine, words, scores[used], len(log.alphabet), seed, link=chosen, pairs=among)
    standings: list[Standing] = []

    def watch(standing: Standing) -> None:
        standings.append(standing)
        progress(standing)

    def predicted(machine: RewardMachine) -> Floats:
        def totals(episodes: Ints) -> Floats:
            return np.array([machine.total(log.words[i]) for i in episodes])

        leads = totals(held) if pairs is None else totals(pairs[held, 0]) - totals(pairs[held, 1])
        return np.asarray(expit(leads)) if chosen == "logistic" else leads

    machine, dense = fitted(max_states=max_states, progress=watch), _markov_models(log, pairs, scores, used)
    # With many labels the dense models overfit, and a machine would win by being sparse, not by its memory.
    rivals = [*(x[held] for x in dense), predicted(fitted(max_states=1) if machine.n_states > 1 else machine)]
    found = _comparison(machine, scores, split, rivals, predicted(machine))
    if link is None and chosen == "identity" and len(dense) > 1 and found.gain[0] < 0 and machine.n_states > 1:
        return compare_machine(log, seed, max_states, "logistic", progress=progress)
    return found._replace(link=chosen, limited=standings[-1].limited if standings else max_states == 1)


def compare_network(log: EpisodeLog, seed: int, kind: str) -> Comparison:
    """Given features, a network is one of the Markov models."""
    held, used, _ = split = split_scores(len(log.words), seed)
    n_features, names = log.features[0].shape[1], list(map(label_name, log.alphabet))

    def steps(chosen: Ints) -> Sequence[Any]:
        return [np.column_stack([log.words[i], log.features[i]]) for i in chosen]

    def fitted(kind: str) -> Any:
        categories = [len(names)] + [0] * n_features
        return fit_reward_model(steps(used), log.scores[used], kind, categories=categories, labels=names, seed=seed)

    model, rivals = fitted(kind), [x[held] for x in _markov_models(log, None, log.scores, used)]
    if n_features:
        rivals.append(fitted("markov").predict(steps(held)))
    return _comparison(model, log.scores, split, rivals, model.predict(steps(held)))


def _in_random_order(pairs: Ints, verdicts: Floats, seed: int) -> tuple[Ints, Floats]:
    """So that no model can gain from a table's listing the winners first."""
    turned = np.random.default_rng([seed, 1]).random(len(pairs)) < 0.5
    return np.where(turned[:, None], pairs[:, ::-1], pairs), np.where(turned, 1 - verdicts, verdicts)


def _thumbs(log: EpisodeLog) -> Floats:
    """The lower of two scores is 0, and the higher 1."""
    values, firsts = np.unique(log.scores, return_index=True)
    if len(values) > 2:
        one, other, third = np.sort(firsts)[:3]
        seen = f"{log.scores[one]:g} and {log.scores[other]:g}, episode {log.names[third]} has {log.scores[third]:g}"
        raise InputError(f"the logistic link needs scores with two values, such as 0 and 1. Besides {seen}")
    return np.asarray(log.scores > (values[0] if len(values) == 2 else 0), dtype=float)


def _standard_error(values: Floats, groups: Ints) -> float:
    """Of the mean, if only different groups are independent."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    return float(sums.std(ddof=1) * math.sqrt(len(sums)) / len(values))


def _comparison(model: Any, scores: Floats, split: Split, rivals: list[Floats], learned: Floats) -> Comparison:
    """The Markov model is the best of its `rivals` on the held-out scores."""
    held, mean = scores[split.held], scores[split.used].mean()
    markov = min(((x - held) ** 2 for x in rivals), key=np.sum)
    return Comparison(model, (mean - held) ** 2, markov, (learned - held) ** 2, groups=split.groups)


def _markov_models(log: EpisodeLog, pairs: Ints | None, scores: Floats, used: Ints) -> list[Floats]:
    """Every score as predicted from a reward for each label, another for each last label, and a constant: by least
    squares, and under the logistic link too if the scores are verdicts or have two values."""
    L, N = len(log.alphabet), len(log.words)
    columns = [np.concatenate([word, L + word[-1:], [2 * L]]) for word in log.words]
    bounds = np.cumsum([0, *map(len, columns)])
    counts = scipy.sparse.csr_array((np.ones(bounds[-1]), np.concatenate(columns), bounds), (N, 2 * L + 1))
    counts.sum_duplicates()
    if pairs is not None:
        counts = counts[pairs[:, 0]] - counts[pairs[:, 1]]
    mean = scores[used].mean()
    weights = scipy.sparse.linalg.lsqr(counts[used], scores[used] - mean, atol=1e-12, btol=1e-12, iter_lim=1000)[0]
    predictions = [np.asarray(mean + counts @ weights)]
    low, span = (scores.min(), np.ptp(scores)) if pairs is None else (0.0, 1.0)
    if L <= MAX_LABELS and (pairs is not None or len(np.unique(scores)) == 2):
        weights = logistic_weights(counts[used].toarray(), (scores[used] - low) / span, np.ones(len(used)))[0]
        predictions.append(low + span * expit(counts @ weights))
    return predictions

"""`fit_machine`: the small reward machine that best explains a score for each word."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import MachineTables, RewardMachine
from nmrdp_agents.inference.evidence import Fit, Regression, grain_of
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.merging import PrefixTree
from nmrdp_agents.inference.rounds import MAX_STATES, Progress, improve
from nmrdp_agents.inference.sample import MAX_LABELS, Reading, Sample
from nmrdp_agents.inference.search import Search
from nmrdp_agents.inference.stepwise import term_nats

LINKS = ("identity", "logistic")
MAX_ALPHABET = 100_000
ROUNDING = 1e-14  # scores that differ by less than this share of their size are equal


def fit_machine(
    words: Iterable[Sequence[int] | Ints],
    returns: ArrayLike,
    n_labels: int,
    seed: int = 0,
    *,
    max_states: int = 16,
    link: str = "identity",
    pairs: ArrayLike | None = None,
    progress: Progress | None = None,
) -> RewardMachine:
    """Fit edge rewards and `final`, and choose the transitions and their number of states.

    `words` are label sequences of any lengths, with one score each in `returns`. The scores may be noisy and of
    any scale. With `link="logistic"` they are 0 or 1, and the machine's total is the log odds of a 1.
    With `pairs` [n, 2] of indices into `words` there is one score a pair, which measures the first word's total less
    the second's. Under the logistic link, 1 then says that the first was preferred, and 0.5 is a tie.

    The search is heuristic: another `seed` may find a better machine. After each round it calls `progress`.
    Labels that no word holds change nothing and pay nothing.
    """
    n_labels = checks.integer("n_labels", n_labels, 1, MAX_ALPHABET)
    max_states = checks.integer("max_states", max_states, 1, MAX_STATES)
    rng = np.random.default_rng(checks.integer("seed", seed, 0))
    logistic = checks.choice("link", link, LINKS) == "logistic"
    coded, labels = _coded(words, n_labels)
    readings = list(map(Reading, coded)) if pairs is None else _compared(coded, pairs)
    scores = checks.floats("returns", returns)
    if scores.shape != (len(readings),):
        each = "word" if pairs is None else "pair"
        raise checks.wrong_shape("returns", scores.shape, f"[{len(readings)}], one score a {each}")
    if logistic and (odd := ~np.isin(scores, (0, 1) if pairs is None else (0, 0.5, 1))).any():
        at = odd.argmax()
        raise checks.InputError(f"the logistic link needs scores of 0 and 1, and returns[{at}] is {scores[at]:g}")

    if pairs is not None:  # turn half of them round, or a table that lists winners first would need no machine
        turned = rng.permutation(len(scores)) % 2 == 1
        readings = [
            x._replace(word=x.less, less=x.word) if turn else x for x, turn in zip(readings, turned, strict=True)
        ]
        scores = np.where(turned, logistic - scores, scores)
    if np.ptp(scores) <= ROUNDING * np.abs(scores).max():
        scores = np.full_like(scores, scores[0])
    spread = np.ptp(scores) * np.std(scores / np.ptp(scores)) if np.ptp(scores) else abs(scores[0])
    unit = 1.0 if logistic or not spread else float(spread)
    sample = Sample.of(readings, scores / unit, max(len(labels), 1))
    search = Search(Logistic(sample) if logistic else Regression(sample, 0.0, grain_of(scores / unit)), max_states, rng)
    if max_states > 1 and len(sample) > 1 and len(labels):
        improve(search, PrefixTree(sample) if pairs is None else None, max_states, rng, progress)
    table, edges, final = readable_machine(search.best, search.judge.near(search.best))
    U = len(final)
    next_state, reward = np.repeat(np.arange(U)[:, None], n_labels, axis=1), np.zeros((U, n_labels))
    next_state[:, labels], reward[:, labels] = table[:, : len(labels)], edges[0, :, : len(labels)] * unit
    return RewardMachine(next_state, *_rounded(reward, final * unit, unit=unit)).minimised()


def _compared(words: list[bytes], pairs: ArrayLike) -> list[Reading]:
    indices = checks.indices("pairs", pairs, len(words))
    if indices.ndim != 2 or indices.shape[1] != 2 or not len(indices):
        raise checks.wrong_shape("pairs", indices.shape, "[n, 2]")
    return [Reading(words[first], words[second], less_ends=True) for first, second in indices.tolist()]


def _coded(words: Iterable[Sequence[int] | Ints], n_labels: int) -> tuple[list[bytes], Ints]:
    """The words as bytes that number the labels used, and those labels."""
    try:
        arrays = [np.asarray(word) for word in words]
    except TypeError, ValueError:
        raise checks.InputError("words must be a list of sequences of labels") from None
    if not arrays:
        raise checks.InputError("there is nothing to fit: words is empty")
    for i, word in enumerate(arrays):
        if word.ndim != 1:
            raise checks.InputError(f"words[{i}] is {word.tolist()!r:.60}, but a word is a sequence of labels")
        if word.dtype.kind not in "iu" or (word.size and not 0 <= word.min() <= word.max() < n_labels):
            arrays[i] = checks.indices(f"words[{i}]", word, n_labels)
    labels = np.flatnonzero(np.bincount(np.concatenate(arrays, dtype=np.int64, casting="unsafe")))
    if len(labels) > MAX_LABELS:
        raise checks.InputError(f"the words use {len(labels):,} different labels, and the limit is {MAX_LABELS}")
    code = np.zeros(n_labels, dtype=np.uint8)
    code[labels] = np.arange(len(labels))
    return [code[word].tobytes() for word in arrays], labels


def readable_machine(fit: Fit, data: Regression) -> MachineTables:
    """The intercept goes into every `final`, so it is left out unless it is worth a term. Between two episodes it
    only says which place is favoured."""
    sample = data.sample
    root = np.sqrt(sample.weight)
    design = sample.features(fit.factors)[:, fit.terms] * root[:, None]
    through_zero = np.linalg.lstsq(design, sample.mean * root)[0].astype(float)
    rise = np.sum((design @ (through_zero - fit.weights) - fit.intercept * root) ** 2)
    needed = rise > 2 * term_nats(2, data.count) * max(fit.error, data.noise) ** 2 + 1e-12 or not len(fit.terms)
    machine = fit._replace(weights=fit.weights if needed else through_zero).machine()
    return machine._replace(final=machine.final + (needed and not sample.readings[0].less_ends) * fit.intercept)


def _rounded(*arrays: Floats, unit: float) -> list[Floats]:
    """Without the rounding errors of the regression, so that an exact fit shows its true zeros and ones."""
    places = 9 - int(np.floor(np.log10(unit)))
    return [np.vectorize(lambda x: round(float(x), places) + 0.0)(array) for array in arrays]

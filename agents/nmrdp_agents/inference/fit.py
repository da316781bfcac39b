"""`fit_machine`: the small reward machine that best explains a score for each word."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import RewardMachine
from nmrdp_agents.inference.evidence import Fit
from nmrdp_agents.inference.sample import MAX_LABELS, Sample, rewards
from nmrdp_agents.inference.search import Search, posterior

MAX_STATES, MAX_ALPHABET = 64, 100_000
FIRST_STEPS, MOST_STEPS, POLISH_STEPS = 2000, 16_000, 300
PATIENCE, PATIENCE_IF_EXACT, MAX_ROUNDS = 12, 3, 60  # rounds with no gain of GAIN_NATS end the search
GAIN_NATS = 2.0
INTERCEPT_NATS = 4.0


def fit_machine(
    words: Iterable[Sequence[int]], returns: ArrayLike, n_labels: int, seed: int = 0, *, max_states: int = 16
) -> RewardMachine:
    """Fit edge rewards and `final` by least squares, and choose the transitions and their number of states.

    `words` are label sequences of any lengths, with one score each in `returns`. The scores may be noisy and of
    any scale. The search is heuristic: another `seed` may find a better machine. Labels that no word holds change
    nothing and pay nothing.
    """
    n_labels = checks.integer("n_labels", n_labels, 1, MAX_ALPHABET)
    max_states = checks.integer("max_states", max_states, 1, MAX_STATES)
    rng = np.random.default_rng(checks.integer("seed", seed, 0))
    coded, labels = _coded(words, n_labels)
    scores = checks.floats("returns", returns)
    if scores.shape != (len(coded),):
        raise checks.wrong_shape("returns", scores.shape, f"[{len(coded)}], one score a word")
    if np.ptp(scores) == 0 or len(set(coded)) == 1:
        return RewardMachine(
            np.zeros((1, n_labels)), np.zeros((1, n_labels)), [scores[0] + (scores - scores[0]).mean()]
        )

    unit = float(np.ptp(scores) * np.std(scores / np.ptp(scores)))
    sample = Sample.of(coded, scores / unit, len(labels))
    fit = _search(sample, max_states, rng)
    edges, final = readable_rewards(fit, sample)
    U = len(final)
    next_state, reward = np.repeat(np.arange(U)[:, None], n_labels, axis=1), np.zeros((U, n_labels))
    next_state[:, labels], reward[:, labels] = fit.next_state, edges * unit
    return RewardMachine(next_state, *_rounded(reward, final * unit, unit=unit)).minimised()


def _coded(words: Iterable[Sequence[int]], n_labels: int) -> tuple[list[bytes], Ints]:
    """The words as bytes that number the labels used, and those labels."""
    try:
        arrays = [np.asarray(word) for word in words]
    except (TypeError, ValueError):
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


def _search(sample: Sample, max_states: int, rng: np.random.Generator) -> Fit:
    search, idle = Search(sample, 0.0, max_states, rng), 0
    for turn in range(MAX_ROUNDS if max_states > 1 else 0):
        before = posterior(search.best[0])
        warm = turn % 3 == 2 or search.explained
        search.anneal(search.best[0].next_state if warm else search.blank, min(FIRST_STEPS << turn // 2, MOST_STEPS))
        idle = 0 if posterior(search.best[0]) > before + GAIN_NATS else idle + 1
        if idle >= (PATIENCE_IF_EXACT if search.explained else PATIENCE):
            break
    search.polish(POLISH_STEPS)
    return search.best[0]


def readable_rewards(fit: Fit, sample: Sample) -> tuple[Floats, Floats]:
    """The intercept goes into every `final`, so it is left out unless the data call for it."""
    features, root = sample.features(fit.next_state), np.sqrt(sample.weight)
    design, weights = features[fit.terms].T * root[:, None], np.zeros(len(features))
    through_zero = np.linalg.lstsq(design, sample.mean * root)[0]
    rise = np.sum((design @ (through_zero - fit.weights) - fit.intercept * root) ** 2)
    needed = rise > 2 * INTERCEPT_NATS * fit.error**2 + 1e-12
    weights[fit.terms] = fit.weights if needed else through_zero
    edges, final, _ = rewards(weights, *fit.next_state.shape)
    return edges, final + needed * fit.intercept


def _rounded(*arrays: Floats, unit: float) -> list[Floats]:
    """Without the rounding errors of the regression, so that an exact fit shows its true zeros and ones."""
    places = 9 - int(np.floor(np.log10(unit)))
    return [np.vectorize(lambda x: round(float(x), places) + 0.0)(array) for array in arrays]

"""`fit_machine`: the small reward machine that best explains a score for each word."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import MachineTables, RewardMachine
from nmrdp_agents.inference.evidence import Fit, Regression, grain_of, term_nats
from nmrdp_agents.inference.factors import description, product, size
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.merging import PrefixTree
from nmrdp_agents.inference.sample import MAX_LABELS, Reading, Sample
from nmrdp_agents.inference.search import HEADROOM, Search, posterior

LINKS = ("identity", "logistic")
MAX_STATES, MAX_ALPHABET, MAX_ROUNDS = 256, 100_000, 60
STEPS = 2000  # of the first round's walk; later ones are longer
MERGES = 8  # a round merges states this often
NEARLY_EXACT = 0.15  # errors this small may be the machine's own, so merges that trust every score go on
FEW_STATES = 8  # the walk finds machines this small without help
ROUNDING = 1e-14  # scores that differ by less than this share of their size are equal
PATIENCE = 10  # rounds with no gain end the search


class Standing(NamedTuple):
    """A search after some rounds. `limited` says that `max_states` may be in its way: the scores are not explained,
    and the best machine has that many states or a larger one did better."""

    rounds: int
    states: int
    limited: bool


Progress = Callable[[Standing], object]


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
    unit = 1.0 if logistic or not np.ptp(scores) else float(np.ptp(scores) * np.std(scores / np.ptp(scores)))
    sample = Sample.of(readings, scores / unit, max(len(labels), 1))
    search = Search(Logistic(sample) if logistic else Regression(sample, 0.0, grain_of(scores / unit)), max_states, rng)
    if max_states > 1 and len(sample) > 1 and len(labels):
        _improve(search, PrefixTree(sample) if pairs is None else None, max_states, rng, progress)
    table, edges, final = readable_machine(search.best[0], search.judge.near(search.best[0]))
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


def _improve(
    search: Search, tree: PrefixTree | None, max_states: int, rng: np.random.Generator, progress: Progress | None
) -> None:
    """Each round merges states afresh, while that is of use, and walks from the best machine or from none."""
    idle, merging, beyond = 0, False, -np.inf
    alike = np.unique(search.judge.sample.mean, return_counts=True)[1]
    score_nats = alike @ np.log(alike.sum() / alike)
    for turn in range(MAX_ROUNDS):
        before = posterior(search.best[0])
        if tree is not None and (merging or turn < 3):
            if turn == 0 or search.best[0].error < NEARLY_EXACT:
                search.consider(tree.merged(max_states, rng, trusting=True) for _ in range(MERGES))
            if not search.explained:
                merged = search.consider(tree.merged(max_states, rng, trusting=False) for _ in range(MERGES))
                search.polish(merged.factors, STEPS // 4)
            merging = size(search.best[0].factors) > FEW_STATES
            if turn == 0 and not search.explained and max_states < MAX_STATES // HEADROOM:
                larger = tree.merged(min(HEADROOM * max_states, MAX_STATES // HEADROOM), rng, trusting=True)
                beyond = posterior(search.judge.fit(larger))
        # State merging can explain any scores, so that counts only if the machine is far shorter than they are.
        settled = search.explained and 2 * description(search.best[0].factors) < score_nats
        steps = STEPS // 4 if settled else STEPS * min(1 + turn // 2, 8)
        search.anneal(search.best[0].factors if turn % 2 else search.blank, steps)
        idle = 0 if posterior(search.best[0]) > before + 1 else idle + 1
        if not idle:
            search.shed_spare_states()
            search.polish(search.best[0].factors, STEPS // 8)
        done = idle >= (PATIENCE // 4 if settled else PATIENCE) or turn == MAX_ROUNDS - 1
        if progress is not None:
            best = search.best[0]
            limited = not search.explained and (
                size(best.factors) == max_states or beyond > posterior(best) or (done and search.is_cramped(2 * STEPS))
            )
            progress(Standing(turn + 1, len(product(best.factors)[0]), limited))
        if done:
            break


def readable_machine(fit: Fit, data: Regression) -> MachineTables:
    """The intercept goes into every `final`, so it is left out unless it is worth a term. Between two episodes it
    only says which place is favoured."""
    sample = data.sample
    root = np.sqrt(sample.weight)
    design = sample.features(fit.factors)[fit.terms].T * root[:, None]
    through_zero = np.linalg.lstsq(design, sample.mean * root)[0].astype(float)
    rise = np.sum((design @ (through_zero - fit.weights) - fit.intercept * root) ** 2)
    needed = rise > 2 * term_nats(2, data.count) * max(fit.error, data.noise) ** 2 + 1e-12 or not len(fit.terms)
    machine = fit._replace(weights=fit.weights if needed else through_zero).machine()
    return machine._replace(final=machine.final + (needed and not sample.readings[0].less_ends) * fit.intercept)


def _rounded(*arrays: Floats, unit: float) -> list[Floats]:
    """Without the rounding errors of the regression, so that an exact fit shows its true zeros and ones."""
    places = 9 - int(np.floor(np.log10(unit)))
    return [np.vectorize(lambda x: round(float(x), places) + 0.0)(array) for array in arrays]

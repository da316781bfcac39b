"""The schedule of a search on a fixed sample: when to merge states, how long to walk, and when to stop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nmrdp_agents.inference.factors import description, product, size
from nmrdp_agents.inference.merging import PrefixTree
from nmrdp_agents.inference.search import HEADROOM, SKETCHED_WORDS, Search, posterior

MAX_STATES, MAX_ROUNDS = 256, 60
STEPS = 2000  # of the first round's walk; later ones are longer
MERGES = 8  # a round merges states this often
NEARLY_EXACT = 0.15  # errors this small may be the machine's own, so merges that trust every score go on
FEW_STATES = 8  # the walk finds machines this small without help
PATIENCE = 10  # rounds with no gain end the search
WORDS_A_LEAP = 25  # leaps end after one with no gain for every so many words that they read, or sooner if none gained
MAX_LEAPT = 1000  # labels in a word. A leap pads all words to the longest


class Standing(NamedTuple):
    """A search after some rounds. `limited` says that `max_states` may be in its way: the scores are not explained,
    and the best machine has that many states or a larger one did better."""

    rounds: int
    states: int
    limited: bool


Progress = Callable[[Standing], object]


def improve(
    search: Search, tree: PrefixTree | None, max_states: int, rng: np.random.Generator, progress: Progress | None
) -> None:
    """Each round merges states afresh, while that is of use, and walks from the best machine or from none. The last
    rounds are leaps."""
    idle, merging, beyond, rounds = 0, False, -np.inf, 0

    def report(done: bool) -> None:
        if progress is not None:
            best = search.best
            limited = not search.explained and (
                size(best.factors) == max_states or beyond > posterior(best) or (done and search.is_cramped(2 * STEPS))
            )
            progress(Standing(rounds, len(product(best.factors)[0]), limited))

    alike = np.unique(search.judge.sample.mean, return_counts=True)[1]
    score_nats = alike @ np.log(alike.sum() / alike)
    for turn in range(MAX_ROUNDS):
        before, rounds = posterior(search.best), turn + 1
        if tree is not None and (merging or turn < 3):
            if turn == 0 or search.best.error < NEARLY_EXACT:
                search.consider(tree.merged(max_states, rng, trusting=True) for _ in range(MERGES))
            if not search.explained:
                merged = search.consider(tree.merged(max_states, rng, trusting=False) for _ in range(MERGES))
                search.polish(merged.factors, STEPS // 4)
            # Merging is slow and seldom right where few scores are alike, so there it goes on only while it gains.
            promising = len(alike) ** 2 <= alike.sum() or posterior(search.best) > before
            merging = promising and size(search.best.factors) > FEW_STATES
            if turn == 0 and not search.explained and max_states < MAX_STATES // HEADROOM:
                larger = tree.merged(min(HEADROOM * max_states, MAX_STATES // HEADROOM), rng, trusting=True)
                beyond = posterior(search.judge.fit(larger))
        # State merging can explain any scores, so that counts only if the machine is far shorter than they are.
        settled = search.explained and 2 * description(search.best.factors) < score_nats
        steps = STEPS // 4 if settled else STEPS * min(1 + turn // 2, 8)
        search.anneal(search.best.factors if turn % 2 else search.blank, steps)
        idle = 0 if _tidied_gain(search, before) else idle + 1
        if idle >= (PATIENCE // 4 if settled else PATIENCE):
            break
        report(done=False)
    for _ in _leaps(search):
        rounds += 1
        report(done=False)
    report(done=True)


def _leaps(search: Search) -> Iterator[None]:
    """While they gain. They find large machines behind noisy totals, where merging has no equal scores to go by."""
    sample, idle, gained = search.judge.sample, 0, False
    if max(len(word) for x in sample.readings for word in (x.word, x.less)) > MAX_LEAPT:
        return
    patience = min(len(sample), SKETCHED_WORDS) // WORDS_A_LEAP
    while idle < (patience if gained else min(patience, PATIENCE)) and not search.explained:
        before = posterior(search.best)
        search.leap(np.ones(sample.n_labels, bool))
        idle = 0 if _tidied_gain(search, before) else idle + 1
        gained = gained or not idle
        yield


def _tidied_gain(search: Search, before: float) -> bool:
    """Whether the best machine has gained on the posterior `before`. If so, it is tidied."""
    if gained := posterior(search.best) > before + 1:
        search.shed_spare_states()
        search.polish(search.best.factors, STEPS // 8)
    return gained

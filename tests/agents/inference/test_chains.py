"""Faint rewards for long words."""

import functools
import itertools

import numpy as np
import pytest

from nmrdp_agents.inference import chains
from nmrdp_agents.inference.chains import Chain, likeliest_chain
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.sample import Reading, Sample
from nmrdp_agents.inference.search import Search

L = 6
HEEDED = np.arange(L) > 0
SECRET = Chain(np.array([3, 1, 4, 2, 5]), np.arange(L) == 3, False)


def holds(word, chain):
    """By trying every way to place the links."""
    links, word = chain.links.tolist(), [x for x in word if x]
    for places in itertools.product(*([at for at, x in enumerate(word) if x == link] for link in links)):
        gaps = [(word[i + 1 : j], word[i], word[j]) for i, j in itertools.pairwise(places)]
        gaps += [(word[: places[0]], None, links[0])] * chain.anchored
        clear = all(x != link and (x == before or not chain.breaks[x]) for gap, before, link in gaps for x in gap)
        if clear and all(np.diff(places) > 0):
            return True
    return False


def random_chain(rng):
    return Chain(rng.integers(1, L, size=rng.integers(1, 5)), HEEDED & (rng.random(L) < 0.3), bool(rng.integers(2)))


def sample_of(readings, scores):
    return Sample.unpooled(readings, scores, L, np.zeros((0, len(scores))))


def noisy_scores(prize, count, seed=0):
    """Random words, whether each holds the secret, and their scores with noise 1."""
    rng = np.random.default_rng(seed)
    words = rng.integers(L, size=(count, 24), dtype=np.uint8)
    held = np.array([holds(word, SECRET) for word in words])
    return [word.tobytes() for word in words], held, rng.normal(prize * held)


@pytest.mark.parametrize("seed", range(4))
def test_the_masks_match_the_words_that_enumeration_does(seed):
    rng = np.random.default_rng(seed)
    words = rng.integers(L, size=(40, 12), dtype=np.uint8)
    masks = chains._masks(words.ravel(), np.arange(1, 41) * 12, HEEDED)
    for chain in (random_chain(rng) for _ in range(25)):
        assert (chains._ends(masks, chain) > 0).tolist() == [holds(word, chain) for word in words]


def test_only_the_first_heeded_labels_of_a_long_word_are_read():
    words = [[0] * 100 + [1] * (chains.BITS - late) + [2] for late in (1, 0)]
    masks = chains._masks(np.concatenate(words).astype(np.uint8), np.cumsum(list(map(len, words))), HEEDED)
    assert (chains._ends(masks, Chain(np.array([1, 2]), HEEDED, True)) > 0).tolist() == [True, False]


def completes(word, chain):
    """Whether its table comes to the last link."""
    table = chain.table(repeats=False)
    last = functools.reduce(lambda u, x: table[u, x], chain.links[:-1], 0)
    states = itertools.accumulate(word, lambda u, x: table[u, x], initial=0)
    return (last, chain.links[-1]) in zip(states, word, strict=False)


@pytest.mark.parametrize("anchored", [False, True])
@pytest.mark.parametrize("broken_by", [[], [4], [1], [2, 3, 5]])
def test_its_table_takes_the_last_link_where_the_chain_is_first_complete(anchored, broken_by):
    chain = Chain(np.array([1, 2, 3]), np.isin(np.arange(L), broken_by), anchored)
    for word in np.random.default_rng(0).integers(L, size=(200, 9)).tolist():
        assert completes(word, chain) == holds(word, chain)


def test_a_table_may_miss_a_match_that_overlaps_a_broken_one_and_finds_no_other():
    rng, chain = np.random.default_rng(0), Chain(np.array([1, 2, 1, 3]), np.arange(L) == 2, False)
    assert holds([1, 2, 1, 2, 1, 3], chain) and not completes([1, 2, 1, 2, 1, 3], chain)
    for chain in (random_chain(rng) for _ in range(100)):
        for word in rng.integers(L, size=(20, 12)).tolist():
            assert completes(word, chain) == holds(word, chain) or (holds(word, chain) and not chain.anchored)


def test_a_faint_chain_is_found_and_the_same_noise_without_it_gives_none():
    words, held, scores = noisy_scores(1.5, 600)
    sample, rng = sample_of(list(map(Reading, words)), scores), np.random.default_rng(0)
    chain, gain = likeliest_chain(sample, scores, HEEDED, 5000, 0.5, rng)
    assert gain > 0 and chain.links.tolist() == SECRET.links.tolist()
    assert likeliest_chain(sample, scores - 1.5 * held, HEEDED, 5000, 0.5, rng)[1] < 0


def test_noise_seldom_gives_a_hunch():
    false = 0
    for rng in map(np.random.default_rng, range(20)):
        readings = [Reading(word.tobytes()) for word in rng.integers(L, size=(300, 24), dtype=np.uint8)]
        search = Search(Regression(sample_of(readings, rng.normal(size=300)), 1.0), 64, rng)
        false += len(search.hunch(HEEDED).factors[0]) > 1
    assert false <= 4


def test_it_is_found_from_differences_of_words():
    words, held, scores = noisy_scores(2.0, 800)
    readings = [Reading(*pair, less_ends=True) for pair in zip(words[::2], words[1::2], strict=True)]
    differences = (scores[::2] - scores[1::2]) / np.sqrt(2)
    sample, rng = sample_of(readings, differences), np.random.default_rng(0)
    chain, gain = likeliest_chain(sample, differences, HEEDED, 5000, 0.5, rng)
    assert gain > 0 and np.mean([holds(word, chain) for word in words] == held) > 0.98


def test_a_hunch_predicts_what_the_best_machine_cannot_yet_afford_to():
    words, held, scores = noisy_scores(1.0, 600)
    sample = sample_of(list(map(Reading, words)), scores)
    search = Search(Regression(sample, 1.0), 64, np.random.default_rng(0))
    search.climb()
    assert np.corrcoef(search.hunch(HEEDED).predict(sample), held)[0, 1] > 0.9
    assert len(search.best.factors[0]) == 1

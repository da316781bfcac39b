"""The rating of all small changes at once, against making each change and reading the words again."""

import numpy as np
import pytest

from gym_nmrdp import RewardMachine
from nmrdp_agents.inference import hints, sketch, sketch_walk
from nmrdp_agents.inference.moves import renumbered
from nmrdp_agents.inference.sample import Reading, Sample


def spelled(words, scores, n_labels):
    sample = Sample.of([Reading(bytes(word)) for word in words], scores, n_labels)
    return sketch._spelled(sample, sample.mean - scores.mean(), np.arange(n_labels) > 0)


def total(table, paid, word, jump=(None, None)):
    """With the step that `jump` names led to its state."""
    state, earned = 0, 0
    for t, letter in enumerate(word):
        earned, state = earned + paid[state, letter], jump[1] if t == jump[0] else table[state, letter]
    return earned


def first_pass(table, word, u, x, y):
    state, ways = 0, set()
    for t, letter in enumerate(word):
        target = table[state, letter]
        enters, takes = x == 0 and state != target == u, y == 0 and (state, letter) == (u, x)
        if enters or takes or (letter == y and (u, x) in ways):
            return t
        state, ways = target, {(state, letter)} | (ways if target == state else set())
    return None


@pytest.mark.kernels
def test_ratings_are_those_of_reading_each_word_again():
    rng, U, width = np.random.default_rng(0), 4, 4
    table, paid = rng.integers(U, size=(U, width)), rng.integers(-3, 4, size=(U, width))
    table[:, 0], paid[:, 0] = np.arange(U), 0
    words = spelled([rng.integers(1, width, size=n).tolist() for n in rng.integers(1, 8, size=25)], np.zeros(25), width)
    errors = rng.normal(size=len(words.weight))
    rated = hints.rated(table, paid, words, errors, np.arange(len(errors)))
    found = {int(place): row for place, *row in zip(*rated, strict=True)}

    for place, (u, x, y) in enumerate(np.ndindex(U, width, width)):
        uses, left, saved = 0, np.zeros(U), np.zeros(U)
        for letters, length, weight, error in zip(words.letters, words.lengths, words.weight, errors, strict=True):
            word = letters[0, : length[0]]
            if (x or not y) and (t := first_pass(table, word, u, x, y)) is not None:
                after = error + total(table, paid, word) - [total(table, paid, word, (t, v)) for v in range(U)]
                uses, left, saved = uses + weight, left + weight * after, saved + weight * (error**2 - after**2)
        assert np.hstack(found.get(place, np.zeros(1 + 2 * U))) == pytest.approx([uses, *left, *saved], abs=1e-3)


# 1, 2 and 3 in turn pay once, and 4 before the 3 ends all hope.
TRUE = [[0, 1, 0, 0, 0], [1, 1, 2, 1, 1], [2, 2, 2, 3, 3], [3, 3, 3, 3, 3]], 2
WRONG = {
    "a wrong edge": ([[0, 1, 0, 0, 0], [1, 1, 2, 1, 1], [2, 2, 2, 3, 2], [3, 3, 3, 3, 3]], 2),
    "a missing state": ([[0, 1, 0, 0, 0], [1, 1, 1, 2, 2], [2, 2, 2, 2, 2]], 1),
    "a spare state": ([[0, 1, 0, 0, 0], [1, 4, 2, 1, 1], [2, 2, 2, 3, 3], [3, 3, 3, 3, 3], [4, 4, 2, 1, 1]], 2),
}


def paying(table, state):
    reward = np.zeros(np.shape(table))
    reward[state, 3] = 1
    return RewardMachine(table, reward)


def packed(machine, U):
    return sketch._packed(machine.next_state[:, 1:], machine.reward[:, 1:], U)


def after_hints(machine, rounds, U=8):
    """No step is random. Returns the correlation of the totals with the true ones, and the states reached."""
    rng, true, edges = np.random.default_rng(0), paying(*TRUE), packed(machine, U)
    texts = rng.integers(1, 5, size=(400, 10)).tolist()
    scores = np.array([true.total(word) for word in texts])
    words, hinted = spelled(texts, scores, 5), np.zeros((0, 3), np.int64)
    scoring = sketch_walk.Scoring(400.0, 400 * scores.var(), 1.0, 100.0, 3.0)
    for _ in range(rounds + 1):
        draws = np.zeros((len(hinted), sketch_walk.DRAWS), np.float32)
        totals = sketch_walk.walk(edges.ravel(), U, words, scoring, draws, hinted)
        hinted = hints.hints(edges, totals, words, scoring, np.arange(len(totals)))
    reached = len(renumbered((edges & sketch_walk.TARGET) // edges.shape[1], 0))
    return np.corrcoef(totals, words.weighted_scores / words.weight)[0, 1], reached


@pytest.mark.kernels
@pytest.mark.parametrize("fault", WRONG)
def test_hints_alone_mend(fault):
    wrong, right = paying(*WRONG[fault]), (pytest.approx(1, abs=0.01), 4)
    assert after_hints(wrong, 0) != right
    assert after_hints(wrong, 4) == right


def test_a_hint_adds_no_state_past_the_limit():
    assert after_hints(paying(*WRONG["a missing state"]), 4, U=3)[1] <= 3


def test_many_labels_are_rated_in_bounded_room():
    rng, U, width = np.random.default_rng(0), 64, 256
    table, words = rng.integers(U, size=(U, width)), rng.integers(1, width, size=(200, 200)).tolist()
    places, *_ = hints.rated(table, table % 2, spelled(words, np.zeros(200), width), np.ones(200), np.arange(200))
    assert hints.MAX_PLACES / 2 < len(set(places)) == len(places) <= hints.MAX_PLACES

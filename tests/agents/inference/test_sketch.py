"""The fast walk that carries its rewards along, and the relaxation that may come before it."""

import numpy as np
import pytest
from scipy.special import softmax

from gym_nmrdp import RewardMachine
from nmrdp_agents.inference import relaxation, sketch, sketch_walk
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.sample import Reading, Sample
from nmrdp_agents.inference.search import Search


def rounds():
    """Label 0 does nothing. 1 and 2 in any order pay 1, then 3, 4 and 1 in turn pay 2, and it starts over."""
    table, reward = np.arange(6).repeat(5).reshape(6, 5), np.zeros((6, 5))
    table[[0, 0, 1, 2, 3, 4, 5], [1, 2, 2, 1, 3, 4, 1]] = 1, 2, 3, 3, 4, 5, 0
    reward[[1, 2, 5], [2, 1, 1]] = 1, 1, 2
    return RewardMachine(table, reward)


def scored(machine, compared, count, rng):
    words, others = rng.integers(5, size=(2, count, 24)).tolist()
    others = others if compared else [[]] * count
    readings = [Reading(bytes(x), bytes(y), True, compared) for x, y in zip(words, others, strict=True)]
    scores = np.array([machine.total(x) - machine.total(y) for x, y in zip(words, others, strict=True)])
    return Regression(Sample.of(readings, scores + 0.1 * rng.standard_normal(count), 5), 0.1)


@pytest.mark.parametrize("compared", [False, True])
def test_leaps_alone_find_a_machine_from_noisy_totals_or_their_differences(compared):
    rng = np.random.default_rng(0)
    search = Search(scored(rounds(), compared, 300, rng), 32, rng)
    search._polishing = 0
    assert search.best.error > 0.5
    for _ in range(6):
        search.leap(np.arange(5) > 0)
    assert search.best.error < 0.11


@pytest.mark.parametrize("far", [False, True])
def test_a_leap_keeps_to_the_limit_on_states(far):
    rng = np.random.default_rng(0)
    search = Search(scored(rounds(), False, 300, rng), 3, rng)
    for _ in range(3):
        search.leap(np.arange(5) > 0, far)
    assert [len(table) for table in search.best.factors] in ([2], [3])


def test_a_packed_machine_pays_its_final_rewards_as_it_goes():
    machine = RewardMachine(rounds().next_state, rounds().reward, [1, 0, 3, 0, -1, 0])
    edges = sketch._packed(machine.next_state[:, 1:], machine.tables.gains()[:, 1:], 8).ravel()
    words, totals = np.random.default_rng(0).integers(5, size=(50, 9)).tolist(), []
    for word in words:
        path = [0]
        for label in word:
            path.append(edges[(path[-1] & sketch_walk.TARGET) + label])
        totals.append(sum(edge >> sketch_walk.PAY_BITS for edge in path))
    largest = 3  # from state 5 to the start: 2 + 1 - 0
    assert np.array(totals) * largest / sketch_walk.UNITS + 1 == pytest.approx(
        list(map(machine.total, words)), abs=0.03
    )


@pytest.mark.kernels
@pytest.mark.parametrize("compared", [False, True])
def test_the_totals_that_a_walk_keeps_up_are_those_of_its_machine(compared):
    rng, U, width, N = np.random.default_rng(1), 5, 5, 40
    data = scored(rounds(), compared, N, rng)
    scores = data.sample.mean - data.sample.mean.mean()
    words, edges = sketch._spelled(data.sample, scores, np.arange(5) > 0), np.arange(U).repeat(width) * width
    bits, listed = np.zeros((U * width + 1, 2), np.uint32), np.minimum(np.arange(N + 3), N - 1)
    room = sketch_walk._Room(edges.copy(), np.zeros(U, int), bits[1:], np.zeros(N), bits[0], listed, np.zeros(N + 3))
    scoring = sketch_walk.Scoring(float(N), float(scores @ scores), 0.4, 5.0, 0.2)
    sketch_walk._steps(edges, words, scoring, rng.random((400, sketch_walk.DRAWS), np.float32), room)

    table, reward = (edges & sketch_walk.TARGET) // width, edges >> sketch_walk.PAY_BITS
    machine = RewardMachine(table.reshape(U, width), reward.reshape(U, width))
    totals = [[machine.total(word.tolist()) for word in sides] for sides in words.letters]
    assert room.totals.any()
    assert room.totals.tolist() == [x[-1] - sum(x[:-1]) for x in totals]


@pytest.mark.parametrize("compared", [False, True])
def test_descent_alone_finds_a_machine_that_predicts_other_words(compared):
    rng, true = np.random.default_rng(0), rounds()
    sample = scored(true, compared, 800, rng).sample
    words = sketch._spelled(sample, sample.mean - sample.mean.mean(), np.arange(5) > 0)
    found = RewardMachine(*relaxation.relaxed(np.zeros((1, 4), int), np.zeros((1, 4)), words, 0.1, 16, rng))
    others = rng.integers(5, size=(200, 24))
    totals = np.array([[true.total(word), found.total(word[word > 0] - 1)] for word in others])
    assert np.std(totals[:, 0] - totals[:, 1]) < 0.15 * np.std(totals[:, 0])


@pytest.mark.kernels
def test_the_slopes_of_a_relaxation_are_its_finite_differences():
    rng, word, score = np.random.default_rng(0), np.array([1, 2, 2, 1, 2], np.uint16), 0.7
    logits, rewards = rng.standard_normal((2, 3, 3)) / 2, rng.standard_normal((2, 3))

    def loss():
        chances, here, total = softmax(logits, axis=1), np.eye(3)[0], 0
        for x in word - 1:
            here, total = chances[x] @ here, total + rewards[x] @ here
        return (total - score) ** 2 / 2

    def slope(values, at):
        values[at] += 1e-6
        above = loss()
        values[at] -= 1e-6
        return (above - loss()) / 1e-6

    chances, turned, slopes = np.zeros((3, 2, 3, 3), np.float32)
    reward_slopes, rows, path = (np.zeros((n, 3), np.float32) for n in (2, 2, 6))
    blend = relaxation._Blend(chances, turned, rewards.astype(np.float32), slopes, reward_slopes, rows)
    relaxation._soften(logits.astype(np.float32), blend)
    relaxation._backward(blend, word, path, relaxation._forward(blend, word, path) - score)
    relaxation._through_softmax(blend)
    for values, found in ((logits, slopes), (rewards, reward_slopes)):
        expected = np.array([slope(values, at) for at in np.ndindex(values.shape)])
        assert found.ravel() == pytest.approx(expected, abs=0.03 * np.abs(expected).max())


def test_a_long_word_keeps_most_of_its_chance_to_the_end():
    """Each step spreads a chance of 0.015 thinly over the other states. A letter pays 1 from any of them."""
    U, word = 32, np.ones(1000, np.uint16)
    chances = (np.full((1, U, U), 0.015 / U) + 0.985 * np.eye(U)).astype(np.float32)
    ones = np.ones((2, U), np.float32)
    blend = relaxation._Blend(chances, chances, ones, chances, ones, ones)
    assert 900 < relaxation._forward(blend, word, np.zeros((1001, U), np.float32)) < 1001

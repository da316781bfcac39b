"""The parts of the search, against plain loops."""

import itertools

import numpy as np
import pytest

from gym_nmrdp import RewardMachine
from nmrdp_agents.inference import moves
from nmrdp_agents.inference.evidence import Fit, Regression
from nmrdp_agents.inference.prior import description_length
from nmrdp_agents.inference.sample import Reading, Sample

pytestmark = pytest.mark.kernels


def measured(machine, reading):
    def total(word, ends):
        return (
            machine.total(list(word)) if ends else RewardMachine(machine.next_state, machine.reward).total(list(word))
        )

    return total(reading.word, reading.word_ends) - total(reading.less, reading.less_ends)


@pytest.mark.parametrize("sizes", [[4], [3, 2, 4], [5, 6]])
def test_features_times_weights_are_what_the_machine_pays_for_each_reading(sizes):
    rng = np.random.default_rng(0)
    factors = tuple(rng.integers(U, size=(U, 3)) for U in sizes)
    words = [bytes(rng.integers(3, size=n).tolist()) for n in range(12)]
    readings = [Reading(*rng.choice(np.array(words, object), 2), *(rng.random(2) < 0.5)) for _ in range(30)]
    features = Sample.unpooled(readings, np.zeros(30), 3, np.zeros((0, 30))).features(factors)
    weights = rng.normal(size=features.shape[1])
    table, edges, final = Fit(factors, 0, 0, np.arange(len(weights)), weights, 0).machine()
    machine = RewardMachine(table, edges[0], final)
    assert features @ weights == pytest.approx([measured(machine, reading) for reading in readings])


def test_a_product_is_described_more_briefly_than_a_random_table_of_its_size():
    flags = moves.renumbered(np.arange(16)[:, None] | np.array([0, 1, 2, 4, 8]), 0)
    shuffled = np.random.default_rng(0).permutation(16)
    scrambled = moves.renumbered(np.where(flags == np.arange(16)[:, None], flags, shuffled[flags]), 0)
    assert description_length(flags) / 16 < 0.7 * description_length(scrambled) / len(scrambled)


def test_the_prior_is_a_law_on_tables():
    """Those of up to three states hold most of it."""
    tables = {moves.renumbered(np.reshape(x, (3, 2)), 0).tobytes() for x in itertools.product(range(3), repeat=6)}
    tables = [np.frombuffer(x, np.int64).reshape(-1, 2).copy() for x in tables]
    assert 0.9 < sum(np.exp(-description_length(table)) for table in tables) <= 1


def test_a_label_that_moves_nowhere_else_is_dear():
    def cost(label):
        chain = np.repeat(np.arange(6)[:, None], 4, axis=1)
        chain[range(5), [0, 1, 0, 1, 0]] += 1
        plain, chain[4, label] = description_length(chain), 2
        return description_length(chain) - plain

    assert cost(3) > cost(1) + 1


def test_changes_keep_tables_numbered_breadth_first():
    rng, stock = np.random.default_rng(0), np.array([[1, 0], [2, 0], [2, 1]])
    for move in range(moves.REDIRECT, moves.MOVES):
        for draws in rng.random((20, moves.DRAWS)):
            table = moves.changed(stock, move, draws)
            assert np.array_equal(table, moves.renumbered(table, 0))


def test_one_windfall_among_many_scores_is_not_explained():
    readings, scores = [Reading(b"")] * 2000, 0.9 * np.random.default_rng(0).standard_normal(2000)
    for windfall in (0, 8):
        scores[0] = windfall
        judge = Regression(Sample.unpooled(readings, scores, 1, np.zeros((0, 2000))), 1.0)
        assert judge.explains(judge.fit((np.zeros((1, 1), np.int64),))) == (not windfall)

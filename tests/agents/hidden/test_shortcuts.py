"""Edges that no past word rules out."""

import numpy as np
import pytest

from gym_nmrdp import RewardMachine
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.shortcuts import BATCH, with_shortcuts

# Label 0 is blank. Labels 1, 2 and 3 in turn pay 1.
CHAIN = MachineTables(
    np.array([[0, 1, 0, 0], [1, 1, 2, 1], [2, 2, 2, 3], [3, 3, 3, 3]]),
    np.array([[[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1.0], [0, 0, 0, 0]]]),
    np.zeros(4),
)


def total(machine, word):
    return RewardMachine(machine.next_state, machine.reward[0], machine.final).total(word)


def drawn(machine, words, deviation=0.05, count=300):
    rng, spelled = np.random.default_rng(0), np.array(words, np.uint8)
    return [with_shortcuts(machine, spelled, deviation, rng) for _ in range(count)]


@pytest.mark.parametrize("word", [[2, 1, 3], [1, 3, 2], [1, 2, 1]], ids=["swap", "swap at the end", "another label"])
def test_a_word_may_pay_until_it_has_been_tried(word):
    assert any(total(x, word) == 1 for x in drawn(CHAIN, [[1, 2, 3]]))
    assert all(total(x, word) == 0 for x in drawn(CHAIN, [[1, 2, 3], word]))


@pytest.mark.parametrize("place", [BATCH - 1, BATCH, 2 * BATCH + 1])
def test_every_past_word_is_read(place):
    words = [[1, 2, 3]] * place + [[2, 1, 3]]
    assert any(total(x, [2, 1, 3]) == 1 for x in drawn(CHAIN, words[:-1]))
    assert all(total(x, [2, 1, 3]) == 0 for x in drawn(CHAIN, words))


def test_two_steps_may_be_swapped_though_neither_may_be_left_out():
    tried = [[1, 2, 3], [1, 3, 0], [2, 3, 0], [1, 1, 3], [2, 2, 3], [3, 2, 3], [1, 3, 3]]
    assert any(total(x, [2, 1, 3]) == 1 for x in drawn(CHAIN, tried))


def test_swapped_steps_pay_as_much_in_all():
    reward = np.zeros_like(CHAIN.reward)
    reward[0, 0, 1], reward[0, 1, 2], reward[0, 2, 3] = 0.25, 0.5, 1
    machines = drawn(CHAIN._replace(reward=reward), [[1, 2, 3], [1, 1, 3], [1, 3, 3], [3, 3, 3]])
    assert any(total(x, [2, 1]) == 0.75 and total(x, [2, 1, 3]) == 1.75 for x in machines)


@pytest.mark.parametrize(("tries", "still_open"), [(5, True), (7, False)])
def test_with_noise_a_word_must_be_tried_more_often(tries, still_open):
    machines = drawn(CHAIN, [[2, 1, 3]] * tries, deviation=1.0)
    assert any(total(x, [2, 1, 3]) == 1 for x in machines) == still_open


@pytest.mark.parametrize("seed", range(5))
def test_past_words_keep_their_totals_and_pairs_their_base_rewards(seed):
    rng = np.random.default_rng(seed)
    table = np.where(rng.random((9, 5)) < 0.4, rng.integers(9, size=(9, 5)), np.arange(9)[:, None])
    base, words = rng.random((3, 1, 1)), rng.integers(5, size=(4, 6))
    machine = MachineTables(table, rng.random((9, 5)) + base, rng.random(9))
    machines = drawn(machine, words, deviation=1e-6, count=20)
    assert max(len(x.next_state) for x in machines) > 9
    for wider in machines:
        assert [total(wider, x) for x in words] == pytest.approx([total(machine, x) for x in words])
        assert np.allclose(wider.reward - wider.reward[0], base - base[0])

"""Prizes that may grow with a few more labels."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from gym_nmrdp import RewardMachine, make_task
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.detours import with_detour
from nmrdp_agents.hidden.machine_posterior import MachinePosterior
from nmrdp_agents.protocol import Episode
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms

SETTING = replace(setting_of(make_task("NMRDP-Sequence-v0"), Terms(episodes=10**6)), reward_range=(0.0, 1.0))
HEEDED = np.arange(4) > 0


def sale(prize):
    """Label 0 is blank. Label 1 and then 2 pay the prize, again and again."""
    return MachineTables(np.array([[0, 1, 0, 0], [1, 1, 0, 1]]), np.array([[[0] * 4, [0, 0, prize, 0.0]]]), np.zeros(2))


def totals(machine, tried, word, setting=SETTING):
    """What the word is paid in each of many draws."""
    rng, spelled = np.random.default_rng(0), np.array([[*x, *[0] * (8 - len(x))] for x in tried], np.uint8)
    heeded = np.arange(machine.next_state.shape[1]) > 0
    machines = (with_detour(machine, spelled, 0.01, setting, heeded, rng) for _ in range(100))
    return {round(RewardMachine(x.next_state, x.reward[0], x.final).total(word), 6) for x in machines}


def sales_after(*lengths):
    return [[1, *between, 2] for n in lengths for between in itertools.product([1, 3], repeat=n)]


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_detour_may_pay_more_until_it_has_been_tried(length):
    """The room is 0.9, and is also nine tenths of the range."""
    word = [1, *[3] * length, 2]
    assert totals(sale(0.1), sales_after(*range(length)), word) == {0.1, 0.91}
    assert totals(sale(0.1), sales_after(*range(length + 1)), word) == {0.1}


def test_it_pays_each_time_that_it_is_taken():
    assert totals(sale(0.1), sales_after(0), [1, 3, 2] * 2) == {0.2, 1.82}


def test_it_may_lead_through_what_is_believed_to_be_a_dead_end():
    jammed = MachineTables(np.array([[0, 1, 0, 0], [1, 1, 0, 2], [2] * 4]), np.zeros((1, 3, 4)), np.zeros(3))
    jammed.reward[0, 1, 2] = 0.1
    assert totals(jammed, sales_after(0), [1, 3, 2]) == {0, 0.9}


def test_less_is_hoped_for_near_the_top_of_the_range_and_the_end_of_the_run():
    assert totals(sale(1), sales_after(0), [1, 3, 2]) == {1}
    # The room of 0.5, times its share of the range, one label in 3, and the 3 episodes left over the root of all 4.
    assert totals(sale(0.5), sales_after(0), [1, 3, 2], replace(SETTING, episodes=4)) == {0.5, 0.625}


@pytest.mark.parametrize("base", [[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0.5]])
def test_the_room_is_what_the_best_paid_pair_leaves_whatever_its_number(base):
    """The room is 0.4, and a prize of 0.1 hopes for four fifths of it."""
    machine = sale(0.1)._replace(reward=sale(0.1).reward + np.reshape(base, (3, 1, 1)))
    paid = totals(machine, sales_after(0), [1, 3, 2])
    assert {round(total - 3 * base[0], 6) for total in paid} == {0.1, 0.42}


@pytest.mark.parametrize("feedback", ["trajectory", "step"])
@pytest.mark.parametrize(("low", "usual", "prize", "hopeful"), [(-1, -1, 0.1, True), (0, 0.5, 0.5, False)])
def test_the_room_counts_what_every_step_pays(feedback, low, usual, prize, hopeful):
    rng = np.random.default_rng(0)
    setting = replace(SETTING, reward_range=(low, low + 1), feedback=feedback)
    posterior, still = MachinePosterior(setting, rng), np.zeros(setting.horizon + 1, int)
    for word in rng.integers(4, size=(40, setting.horizon)):
        rewards = usual + prize * (word == 2)
        posterior.record(Episode(still, still[1:], word, rewards.sum(), rewards if feedback == "step" else None))
    machine = posterior.sample()
    assert machine.gains()[0] == pytest.approx(usual + prize * (np.arange(setting.n_labels) == 2), abs=0.01)
    assert (np.ptp(list(totals(machine, [[0]], [3, 2], setting))) > 0.01) == hopeful


@pytest.mark.parametrize("seed", range(5))
def test_past_words_keep_their_totals_and_pairs_their_base_rewards(seed):
    rng = np.random.default_rng(seed)
    table = np.where(rng.random((9, 4)) < 0.4, rng.integers(9, size=(9, 4)), np.arange(9)[:, None])
    base, words = rng.random((3, 1, 1)) / 10, rng.integers(4, size=(4, 12), dtype=np.uint8)
    machine = MachineTables(table, rng.random((9, 4)) / 2 + base, rng.random(9) / 10)
    known = RewardMachine(table, machine.reward[0], machine.final)
    machines = [with_detour(machine, words, 1e-6, SETTING, HEEDED, rng) for _ in range(20)]
    assert max(len(x.next_state) for x in machines) > 9
    for wider in machines:
        drawn = RewardMachine(wider.next_state, wider.reward[0], wider.final)
        assert list(map(drawn.total, words)) == pytest.approx(list(map(known.total, words)))
        assert np.allclose(wider.reward - wider.reward[0], base - base[0])

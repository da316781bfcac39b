"""What a probe pays for the strings that it would test."""

from dataclasses import replace

import numpy as np
import pytest

from families import counter
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden import conjectures, tally
from nmrdp_agents.hidden.past import Past
from nmrdp_agents.protocol import Episode
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms

SETTING = replace(setting_of(counter(0), Terms(episodes=1001)), reward_range=(0.0, 1.0))


def first_pay(prize, states=1, label=1):
    """In the last episode, when no pay reaches its cap. Only the blank label 0 was seen, and all states are alike."""
    past, reward = Past(SETTING.horizon), np.zeros((1, states, SETTING.n_labels))
    for _ in range(1000):
        past.record(Episode(None, None, np.zeros(SETTING.horizon, int), 0.0))
    reward[..., label] = prize
    machine = MachineTables(np.zeros((states, SETTING.n_labels), np.int64), reward, np.zeros(states))
    return conjectures.Conjectures(SETTING, np.random.default_rng(0)).probe(machine, past).pay[0]


@pytest.mark.parametrize(("prize", "times"), [(0.5, 1), (0.25, 9), (0.2, 16), (0.01, 30), (0, 30), (2, 1)])
def test_a_new_string_is_worth_more_while_the_best_prize_is_small(prize, times):
    assert first_pay(prize) / first_pay(1) == pytest.approx(times)


@pytest.mark.parametrize("size", [0.25, 0.5])
def test_a_cost_that_can_be_avoided_counts_as_a_prize(size):
    assert first_pay(-size) == pytest.approx(first_pay(size))


def test_what_the_blank_label_pays_is_no_prize():
    assert first_pay(0.5, label=0) == pytest.approx(first_pay(0))


def test_the_states_share_the_stake():
    assert first_pay(1) / first_pay(1, states=4) == pytest.approx(4)


def test_doubt_raises_only_the_strings_that_were_never_seen():
    """Of two letters, 1 was seen once. The word 1, 2, 1 ends its strings 1; 2, 12; and 1, 21, 121."""
    table, counts = np.zeros((1, 3), np.int64), np.zeros(tally.SLOTS, np.int32)
    tally.count_strings(counts, table, np.array([[0, 1, 0]], np.uint8), np.arange(3) > 0)
    weights = tally.tested_weights(counts, table, np.array([1, 2, 1]), 2, 10.0)
    assert weights[0] == pytest.approx([1 / 2 / 2, 10 / 2 + 10 / 4, 1 / 3 / 2 + 10 / 4 + 10 / 8])

import itertools

import numpy as np
import pytest

from families import product
from gym_nmrdp import InputError, RewardMachine
from nmrdp_agents import fit_machine
from nmrdp_agents.inference import rounds

pytestmark = pytest.mark.slow

# 1 then 2 pays, each 0 in between costs, and ending half way is worth something.
TRUE = RewardMachine([[0, 1, 0], [1, 1, 0]], [[0, 0, 0], [-0.25, 0, 1]], [0, 0.5])
EVERY_WORD = [word for length in range(1, 7) for word in itertools.product(range(3), repeat=length)]


def scored(machine, count, seed=0):
    rng = np.random.default_rng(seed)
    words = [rng.integers(machine.n_labels, size=rng.integers(1, 14)) for _ in range(count)]
    return words, np.array([machine.total(word) for word in words])


def worst_error(found, scale=1.0, true=TRUE):
    return max(abs(found.total(word) / scale - true.total(word)) for word in EVERY_WORD)


@pytest.mark.parametrize("scale", [1, -1e-9, 1e12])
def test_exact_scores_of_any_scale_give_the_machine(scale):
    words, scores = scored(TRUE, 200)
    found = fit_machine(words, scale * scores, 3)
    assert found.n_states == 2
    assert worst_error(found, scale) < 1e-6


@pytest.mark.parametrize("score", [3e-12, -2.5, 0, 4e15])
def test_a_constant_score_of_any_scale_is_kept(score):
    assert fit_machine([[0], [1]], [score, score], 2).total([0]) == pytest.approx(score, rel=1e-6, abs=0)


def test_noise_adds_no_states():
    words, scores = scored(TRUE, 1500)
    found = fit_machine(words, scores + np.random.default_rng(1).normal(0, 0.5, 1500), 3)
    assert found.n_states == 2
    assert worst_error(found) < 0.15


def test_it_finds_the_states_of_a_counter():
    counter = RewardMachine([[u, (u + 1) % 5, u] for u in range(5)], np.zeros((5, 3)), [0, 0, 0, 1, 0])
    found = fit_machine(*scored(counter, 600), 3)
    assert found.n_states == 5
    assert worst_error(found, true=counter) < 1e-6


def test_pure_noise_gives_one_state_and_a_seed_fixes_the_result():
    words, noise = scored(TRUE, 300)[0], np.random.default_rng(2).normal(size=300)
    first, again = (fit_machine(words, noise, 3, seed=4) for _ in range(2))
    assert first.n_states == 1
    assert first.equivalent(again)


@pytest.mark.parametrize(
    ("words", "scores", "expected"),
    [
        ([[0, 1], [1], []], [3, 3, 3], [3, 3, 3]),
        ([[0, 1]], [2], [2]),
        ([[0, 1], [0, 1]], [0, 1], [0.5, 0.5]),
        ([[0], [0], [1], [1]] * 20, [0, 1, 5, 6] * 20, [0.5, 0.5, 5.5, 5.5] * 20),
    ],
    ids=["constant", "one word", "contradiction", "contradictions"],
)
def test_degenerate_data_gives_the_simplest_machine(words, scores, expected):
    found = fit_machine(words, scores, 2)
    assert found.n_states == 1
    assert [found.total(word) for word in words] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    ("words", "scores", "message"),
    [
        ([], [], "nothing to fit"),
        ([[0], [1]], [0, np.nan], r"returns\[1\]"),
        ([[0], [1, 2]], [0, 1], r"words\[1\]"),
        ([[0], [-1]], [0, 1], r"words\[1\]"),
        ([[0.5], [1]], [0, 1], r"words\[0\]"),
        ([0, 1], [0, 1], "a word is a sequence"),
        ([[0], [1]], [0], "one score a word"),
    ],
)
def test_bad_data_is_named(words, scores, message):
    with pytest.raises(InputError, match=message):
        fit_machine(words, scores, 2)


def random_dfa(states, seed):
    rng = np.random.default_rng(seed)
    return RewardMachine(rng.integers(states, size=(states, 2)), np.zeros((states, 2)), rng.integers(2, size=states))


@pytest.mark.parametrize(("flipped", "most_wrong"), [(0, 0), (0.03, 0.03)])
def test_a_large_dfa_is_found_though_some_scores_are_wrong(flipped, most_wrong):
    true = random_dfa(28, 2)
    words, scores = scored(true, 2000)
    found = fit_machine(words, abs(scores - (np.random.default_rng(1).random(2000) < flipped)), 2, max_states=64)
    assert (
        np.mean([(found.total(word) > 0.5) != score for word, score in zip(*scored(true, 1000, 1), strict=True)])
        <= most_wrong
    )
    assert found.n_states <= true.minimised().n_states + 5 * (flipped > 0)


def test_a_product_of_flags_is_found():
    """Four labels in any order, and then the fifth pays: 16 states, which no chain of small gains leads to."""
    true = RewardMachine(
        [[u | 1, u | 2, u | 4, u | 8, u * (u < 15)] for u in range(16)],
        np.outer(np.arange(16) == 15, np.arange(5) == 4),
    )
    found, (words, scores) = fit_machine(*scored(true, 600), 5, max_states=32), scored(true, 2000, 1)
    assert found.n_states <= 17
    assert np.isclose([found.total(word) for word in words], scores).mean() > 0.99


def test_independent_goals_are_found_from_fewer_words_than_their_product_needs():
    true, rng = product(1).machine, np.random.default_rng(0)
    words = rng.integers(8, size=(500, 30))
    totals = np.array([true.total(word) for word in words])
    found = fit_machine(words[:200], totals[:200], 8, max_states=32)
    assert true.n_states == 24
    assert [found.total(word) for word in words[200:]] == pytest.approx(totals[200:], abs=1e-6)


def test_leaps_find_a_random_machine_behind_noisy_totals(monkeypatch):
    """One round only, to save time. Without its leaps it leaves three quarters of the variance."""
    monkeypatch.setattr(rounds, "MAX_ROUNDS", 1)
    rng = np.random.default_rng(0)
    true = RewardMachine(rng.integers(16, size=(16, 4)), rng.random((16, 4)) < 0.1)
    words = rng.integers(4, size=(2000, 12))
    totals = np.array([true.total(word) for word in words])
    fitted = fit_machine(words[:1500], rng.normal(totals[:1500], 0.1), 4, max_states=32)
    assert np.mean(([fitted.total(word) for word in words[1500:]] - totals[1500:]) ** 2) < 0.02 * totals.var()


@pytest.mark.parametrize(("decimals", "merged_rounds"), [(0, 5), (6, 3)])
def test_merging_that_gains_nothing_goes_on_only_if_scores_are_alike(monkeypatch, decimals, merged_rounds):
    for name, value in {"MAX_ROUNDS": 5, "MERGES": 1, "STEPS": 8, "FEW_STATES": 0, "MAX_LEAPT": 0}.items():
        monkeypatch.setattr(rounds, name, value)
    rng, trusted = np.random.default_rng(0), []

    def blank(*_, trusting):
        trusted.append(trusting)
        return (np.zeros((1, 3), np.int64),)

    monkeypatch.setattr(rounds.PrefixTree, "merged", blank)
    fit_machine(rng.integers(3, size=(100, 12)), rng.normal(size=100).round(decimals), 3)
    assert trusted.count(False) == merged_rounds


def test_progress_is_reported_after_each_leap(monkeypatch):
    monkeypatch.setattr(rounds, "MAX_ROUNDS", 1)
    rng, standings, reported = np.random.default_rng(0), [], []
    monkeypatch.setattr(rounds.Search, "leap", lambda *_: reported.append(len(standings)))
    fit_machine(rng.integers(3, size=(100, 12)), rng.normal(size=100), 3, max_states=2, progress=standings.append)
    assert reported == [1, 2, 3, 4]
    assert [standing.rounds for standing in standings] == [1, 2, 3, 4, 5, 5]  # the last report adds no round


def test_leaps_that_never_gain_end_soon_however_many_the_words(monkeypatch):
    monkeypatch.setattr(rounds, "MAX_ROUNDS", 1)
    rng, leaps = np.random.default_rng(0), []
    monkeypatch.setattr(rounds.Search, "leap", lambda *_: leaps.append(1))
    fit_machine(rng.integers(3, size=(1000, 12)), rng.normal(size=1000), 3, max_states=2)
    assert len(leaps) == rounds.PATIENCE


def test_one_long_word_is_not_padded_into_all_the_others(monkeypatch):
    monkeypatch.setattr(rounds, "MAX_ROUNDS", 1)
    monkeypatch.setattr(rounds.Search, "leap", lambda *_: pytest.fail("it leapt"))
    rng = np.random.default_rng(0)
    words = [*rng.integers(3, size=(99, 8)), rng.integers(3, size=rounds.MAX_LEAPT + 1)]
    assert fit_machine(words, rng.normal(size=100), 3).n_states == 1


def test_the_empty_word_counts():
    true = RewardMachine([[1, 2], [1, 2], [2, 1]], np.zeros((3, 2)), [1, 0, 1])
    words = [word for length in range(6) for word in itertools.product(range(2), repeat=length)]
    found = fit_machine(words, [true.total(word) for word in words], 2)
    assert [found.total(word) for word in words] == pytest.approx([true.total(word) for word in words])


def test_thumbs_give_the_log_odds():
    words, totals = scored(TRUE, 4000)
    found = fit_machine(words, 3 * totals - 2 > np.random.default_rng(1).logistic(size=4000), 3, link="logistic")
    assert found.n_states == 2
    assert max(abs(found.total(word) - 3 * TRUE.total(word) + 2) for word in EVERY_WORD) < 0.9


def test_comparisons_give_the_totals_up_to_a_shift():
    (words, totals), rng = scored(TRUE, 500), np.random.default_rng(1)
    pairs = rng.integers(500, size=(4000, 2))
    verdicts = 3 * (totals[pairs[:, 0]] - totals[pairs[:, 1]]) > rng.logistic(size=4000)
    found = fit_machine(words, verdicts, 3, link="logistic", pairs=pairs)
    assert found.n_states == 2
    assert np.ptp([found.total(word) / 3 - TRUE.total(word) for word in EVERY_WORD]) < 0.4


def test_the_logistic_link_takes_only_verdicts():
    with pytest.raises(InputError, match=r"returns\[1\] is -1"):
        fit_machine([[0], [1]], [1, -1], 2, link="logistic")


def test_scores_that_differ_only_by_rounding_are_constant():
    words = scored(TRUE, 100)[0]
    assert fit_machine(words, [0.1 + 0.2 if word[0] else 0.3 for word in words], 3).n_states == 1


def test_a_table_whose_winner_alternates_sides():
    machine = fit_machine([[0], [1]], [1, 0] * 20, 2, link="logistic", pairs=[[1, 0], [0, 1]] * 20)
    assert machine.total([1]) > machine.total([0]) + 2
    with pytest.raises(InputError, match=r"returns\[1\] is 2"):
        fit_machine([[0], [1]], [0.5, 2], 2, link="logistic", pairs=[[1, 0], [0, 1]])


def test_a_sum_of_machines_that_has_no_room_to_grow_is_called_limited():
    true, standings = product(1).machine, []
    words = np.random.default_rng(0).integers(8, size=(250, 30))
    fit_machine(words, [true.total(word) for word in words], 8, max_states=7, progress=standings.append)
    assert standings[-1].limited
    assert standings[-1].states < 7

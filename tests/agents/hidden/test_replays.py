"""Following up the scores that refute the likeliest machine."""

from dataclasses import replace

import numpy as np
import pytest

from families import LETTERS
from gym_nmrdp import NMRDP, RewardMachine, solve
from gym_nmrdp.env.sampling import play
from gym_nmrdp.world.grid import Grid, grid_alphabet
from nmrdp_agents.hidden.past import Past
from nmrdp_agents.hidden.replays import Replays
from nmrdp_agents.machine_psrl import MachinePSRL
from nmrdp_agents.protocol import Episode
from nmrdp_baselines import run

HEEDED, WORD, OTHER = np.arange(4) > 0, [1, 0, 2, 2, 3, 1] + [0] * 34, [3] * 40


def replayed(misses, total=1, episodes=10**9):
    """The words of all probes after a hundred episodes. The first ten spell WORD for that total, and the rest OTHER."""
    past, replays = Past(len(WORD)), Replays(episodes, HEEDED, np.random.default_rng(0))
    for n in range(100):
        past.record(Episode(None, None, np.array(WORD if n < 10 else OTHER), total * (n < 10)))
    for episode, miss in misses.items():
        past.note_miss(episode, miss)
    return [probe.word.tolist() for _ in range(500) if (probe := replays.probe(past))]


@pytest.mark.parametrize(
    ("miss", "total", "episodes", "count"),
    [(3, 1, 10**9, 0), (6, 1, 10**9, 26), (6, 1, 200, 6), (6, 1, 100, 0), (3, 1, 10, 0), (6, -1, 10**9, 0)],
)
def test_replays_are_owed_for_a_good_score_that_noise_cannot_explain_while_there_is_time(miss, total, episodes, count):
    assert len(replayed({0: miss}, total, episodes)) == count  # 2 ln(100) is 9.2


def test_windfalls_that_are_never_explained_get_a_bounded_number_of_replays():
    assert len(replayed({0: 1000})) in (39, 40)
    assert len(replayed(dict.fromkeys(range(10), 1000))) == 64  # the root of 40 * 100, rounded up


def test_a_replay_leaves_out_about_one_letter():
    words = replayed(dict.fromkeys(range(10), 1000))
    assert max(words, key=len) == [1, 2, 2, 3, 1]
    assert np.mean([len(word) for word in words]) == pytest.approx(4, abs=0.35)


def test_a_score_far_too_low_brings_replays_of_the_best_episodes():
    words = replayed({50: -6})
    assert len(words) == 26
    assert sum(len(word) <= 5 for word in words) > 20


def long_word():
    """Ten letters in turn pay 0.6, once. An a before the end starts them over."""
    word = [3, 5, 4, 7, 6, 3, 2, 7, 5, 6]
    table, paid = np.arange(len(word) + 1).repeat(8).reshape(-1, 8), np.zeros((len(word) + 1, 8))
    table[:-1, 1] = 0
    table[range(len(word)), word] += 1
    paid[-2, word[-1]] = 0.6
    cells = [(2, 2), (0, 4), (0, 0), (4, 0), (2, 1), (4, 4), (3, 3)]
    grid = Grid(np.ones((5, 5), dtype=bool), (1, 1), dict(zip(cells, LETTERS, strict=True)))
    return NMRDP.on_grid(grid, grid_alphabet(LETTERS), RewardMachine(table, paid), 50, 0.05)


def share_won_after_one_lucky_episode(seed):
    task, rng = long_word(), np.random.default_rng(seed)
    setting = run("machine-psrl", task, 1, seed, "trajectory", 0.1).learner.posterior._setting
    agent, best, totals = MachinePSRL(replace(setting, episodes=5000), rng), solve(task), []
    for n in range(700):
        played = play(task, best.policy if n == 200 else agent.plan(), rng)
        totals.append(played.rewards.sum())
        agent.update(Episode(*played[:3], rng.normal(totals[-1], 0.1)))
    return np.mean(totals[-100:]) / best.value


@pytest.mark.slow
def test_one_lucky_episode_is_enough_to_learn_a_word_too_long_for_other_probes():
    """Without replays the mean share is about 0.04, and without those for low scores about 0.26."""
    assert sum(share_won_after_one_lucky_episode(seed) > 0.7 for seed in range(4)) >= 2

"""The fast walk that carries its rewards along."""

import numpy as np
import pytest

from gym_nmrdp import RewardMachine
from nmrdp_agents.inference import sketch, sketch_walk
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.moves import renumbered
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


def error_after_leaps(search, count):
    for _ in range(count):
        search.leap(np.arange(5) > 0)
    return search.best.error


@pytest.mark.parametrize("compared", [False, True])
def test_leaps_alone_find_a_machine_from_noisy_totals_or_their_differences(compared):
    rng = np.random.default_rng(0)
    search = Search(scored(rounds(), compared, 300, rng), 32, rng)
    assert search.best.error > 0.5
    assert error_after_leaps(search, 6) < 0.11


def test_leaps_mend_a_large_machine_that_is_a_few_edges_short():
    """Every label but 0 leads to a random one of 40 states. With only 400 of the words they would gain nothing."""
    rng = np.random.default_rng(0)
    table = np.column_stack([np.arange(40), rng.integers(40, size=(40, 4))])
    true = RewardMachine(table, (rng.random(table.shape) < 0.05) * (np.arange(5) > 0)).minimised()
    wrong = true.next_state.copy()
    wrong[-6:, 1] = np.arange(true.n_states)[-6:]
    search = Search(scored(true, False, 3000, rng), 64, rng, [(renumbered(wrong, 0),)])
    assert search.best.error > 0.3
    assert error_after_leaps(search, 4) < 0.11


def test_a_leap_keeps_to_the_limit_on_states():
    rng = np.random.default_rng(0)
    search = Search(scored(rounds(), False, 300, rng), 3, rng)
    for _ in range(3):
        search.leap(np.arange(5) > 0)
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
    scoring = sketch_walk.Scoring(float(N), float(scores @ scores), 0.4, 5.0, np.full(400, 0.2))
    sketch_walk._steps(edges, words, scoring, rng.random((400, sketch_walk.DRAWS), np.float32), room)

    table, reward = (edges & sketch_walk.TARGET) // width, edges >> sketch_walk.PAY_BITS
    machine = RewardMachine(table.reshape(U, width), reward.reshape(U, width))
    totals = [[machine.total(word.tolist()) for word in sides] for sides in words.letters]
    assert room.totals.any()
    assert room.totals.tolist() == [x[-1] - sum(x[:-1]) for x in totals]

"""The second search, which starts over."""

import numpy as np

from gym_nmrdp import RewardMachine
from nmrdp_agents.hidden.challenger import Challenger
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.sample import Reading, Sample
from nmrdp_agents.inference.search import Search


def test_it_reads_more_of_the_data_each_round_hands_over_its_find_and_starts_again():
    rng, asked = np.random.default_rng(0), []
    machine = RewardMachine([[1, 0, 0], [1, 2, 1], [2, 2, 0]], [[0, 0, 0], [0, 0, 0], [0, 0, 1]])
    words = rng.integers(3, size=(400, 12)).tolist()
    scores = np.array([machine.total(word) for word in words]) * (np.arange(400) >= 160)
    sample = Sample.unpooled([Reading(bytes(word)) for word in words], scores, 3, np.zeros((0, 400)))

    def search_on(count, starts):
        asked.append((count, len(starts) > 0))
        return Search(Regression(sample.take(np.arange(min(count, 400))), 0.01), 8, rng, starts)

    search, challenger = Search(Regression(sample, 0.01), 8, rng, [(np.array([[1, 0, 0], [1, 1, 0]]),)]), Challenger()
    before = search.best[0].error
    for _ in range(10):
        challenger.advance(search, search_on)
    assert asked[:2] == [(150, False), (172, True)]
    assert (150, False) in asked[2:]
    assert search.best[0].error < before

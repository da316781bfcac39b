"""Which machines and episodes machine-psrl finds worth a closer look."""

import numpy as np
import pytest

from nmrdp_agents.hidden import doubts
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.sample import Reading, Sample
from nmrdp_agents.inference.search import Search

PAYS_ONCE = (np.array([[0, 1, 0], [1, 1, 2], [2, 2, 2]]),)  # for label 1 and then label 2


def judge(words, scores):
    readings = [Reading(bytes(word)) for word in words]
    return Regression(Sample.unpooled(readings, np.array(scores, float), 3, np.zeros((0, len(words)))), 0.01)


def test_a_prize_is_shared_among_its_wins_and_so_is_what_no_term_explains():
    words, scores = [[1, 0, 2]] * 4 + [[0, 0, 0]] * 300 + [[1, 0, 0], [2, 2, 0]] * 50, [0.8] * 4 + [0] * 400
    fit = judge(words, scores).fit(PAYS_ONCE)
    assert doubts.leads(fit, judge(words, scores).sample, 0.01) == pytest.approx([0.2] * 4 + [0] * 400)
    scores[10] = scores[11] = 0.6
    assert doubts.leads(fit, judge(words, scores).sample, 0.01)[9:13] == pytest.approx([0, 0.3, 0.3, 0])


@pytest.mark.parametrize("retried", [False, True])
def test_a_prize_is_hoped_to_repeat_until_that_has_been_tried(retried):
    def values(fits):
        return np.array([x.predict(judge([[1, 2] * 5], [0]).sample)[0] for x in fits])

    words = [[1, 0, 0, 2], [0, 1, 2, 0], [2, 1, 2, 0], [2, 1, 0, 0], [1, 1, 0, 0], [2, 2, 0, 1], [0, 0, 2, 2]]
    words, scores = words + [[1, 2, 1, 2]] * retried, [1, 1, 1, 0, 0, 0, 0] + [1] * retried
    rng = np.random.default_rng(0)
    search = Search(judge(words * 20, scores * 20), 8, rng, [PAYS_ONCE])
    fits, promise = doubts.contenders(search, values, 1000, rng)
    sound = np.array([fit.error < 0.01 for fit in fits])
    assert values(fits)[sound].max() == pytest.approx(1 if retried else 5)
    assert promise == pytest.approx(np.log1p(1000 * np.maximum(values(fits) - values(fits)[0], 0)), abs=1e-6)

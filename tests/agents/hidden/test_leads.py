"""Which episodes machine-psrl finds worth a closer look."""

import numpy as np
import pytest

from nmrdp_agents.hidden.leads import leads
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.sample import Reading, Sample

PAYS_ONCE = (np.array([[0, 1, 0], [1, 1, 2], [2, 2, 2]]),)  # for label 1 and then label 2


def judge(words, scores):
    readings = [Reading(bytes(word)) for word in words]
    return Regression(Sample.unpooled(readings, np.array(scores, float), 3, np.zeros((0, len(words)))), 0.01)


def test_a_prize_is_shared_among_its_wins_and_so_is_what_no_term_explains():
    words, scores = [[1, 0, 2]] * 4 + [[0, 0, 0]] * 300 + [[1, 0, 0], [2, 2, 0]] * 50, [0.8] * 4 + [0] * 400
    fit = judge(words, scores).fit(PAYS_ONCE)
    assert leads(fit, judge(words, scores).sample, 0.01) == pytest.approx([0.2] * 4 + [0] * 400)
    scores[10] = scores[11] = 0.6
    assert leads(fit, judge(words, scores).sample, 0.01)[9:13] == pytest.approx([0, 0.3, 0.3, 0])

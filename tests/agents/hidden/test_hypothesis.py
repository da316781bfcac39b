"""One candidate machine between searches."""

import numpy as np
import pytest

from nmrdp_agents.hidden.hypothesis import Hypothesis
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.sample import Reading, Sample


def verdicts(scores):
    return Sample.unpooled([Reading(bytes(1))] * len(scores), np.array(scores, float), 1, np.zeros((0, len(scores))))


@pytest.mark.parametrize(("verdict", "share"), [(1, 0.8), (0, 0.2)])
def test_a_verdict_is_as_likely_as_it_was_common(verdict, share):
    judge = Logistic(verdicts([1] * 160 + [0] * 40))
    fit = judge.fit((np.zeros((1, 1), np.int64),))
    hypothesis = Hypothesis(fit, judge.near(fit), 1.0, verdicts=True)
    before = hypothesis.log_weight
    hypothesis.learn(verdicts([verdict]))
    assert np.exp(hypothesis.log_weight - before) == pytest.approx(share, abs=0.03)

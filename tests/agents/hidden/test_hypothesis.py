"""The likeliest machine between searches."""

import numpy as np
import pytest

from nmrdp_agents.hidden.hypothesis import Hypothesis
from nmrdp_agents.hidden.observations import SURPRISE_DEVIATIONS
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.sample import Reading, Sample


def verdicts(scores):
    return Sample.unpooled([Reading(bytes(1))] * len(scores), np.array(scores, float), 1, np.zeros((0, len(scores))))


@pytest.mark.parametrize(("ones", "verdict", "surprise"), [(160, 1, False), (160, 0, False), (99_999, 0, True)])
def test_only_a_verdict_that_was_very_rare_is_a_surprise(ones, verdict, surprise):
    judge = Logistic(verdicts([1] * ones + [0] * (40 if ones < 1000 else 1)))
    fit = judge.fit((np.zeros((1, 1), np.int64),))
    miss = Hypothesis(fit, judge.near(fit), 1.0, verdicts=True).learn(verdicts([verdict]))
    assert (abs(miss) > SURPRISE_DEVIATIONS) == surprise


@pytest.mark.parametrize(("verdict", "share"), [(1, 0.8), (0, 0.2)])
def test_a_verdict_is_as_likely_as_it_was_common(verdict, share):
    judge = Logistic(verdicts([1] * 160 + [0] * 40))
    fit = judge.fit((np.zeros((1, 1), np.int64),))
    miss = Hypothesis(fit, judge.near(fit), 1.0, verdicts=True).learn(verdicts([verdict]))
    assert np.exp(-(miss**2) / 2) == pytest.approx(share, abs=0.03)

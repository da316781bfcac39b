"""The likeliest machine between searches."""

import numpy as np
import pytest

from nmrdp_agents.hidden import hypothesis
from nmrdp_agents.hidden.hypothesis import Hypothesis
from nmrdp_agents.inference.logistic import Logistic
from nmrdp_agents.inference.sample import Reading, Sample


def verdicts(scores):
    return Sample.unpooled([Reading(bytes(1))] * len(scores), np.array(scores, float), 1, np.zeros((0, len(scores))))


@pytest.mark.parametrize(("ones", "verdict", "surprise"), [(160, 1, False), (160, 0, False), (99_999, 0, True)])
def test_only_a_verdict_that_was_very_rare_is_a_surprise(ones, verdict, surprise):
    judge = Logistic(verdicts([1] * ones + [0] * (40 if ones < 1000 else 1)))
    fit = judge.fit((np.zeros((1, 1), np.int64),))
    assert Hypothesis(fit, judge.near(fit), 1.0, verdicts=True).learn(verdicts([verdict])) == surprise


@pytest.mark.parametrize(("verdict", "share"), [(1, 0.8), (0, 0.2)])
def test_a_verdict_is_as_likely_as_it_was_common(verdict, share, monkeypatch):
    judge = Logistic(verdicts([1] * 160 + [0] * 40))
    fit = judge.fit((np.zeros((1, 1), np.int64),))

    def surprises(least_chance):
        monkeypatch.setattr(hypothesis, "SURPRISE_DEVIATIONS", np.sqrt(-2 * np.log(least_chance)))
        return Hypothesis(fit, judge.near(fit), 1.0, verdicts=True).learn(verdicts([verdict]))

    assert surprises(share + 0.03)
    assert not surprises(share - 0.03)

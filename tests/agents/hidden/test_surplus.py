"""One episode that was paid more than any simple machine explains."""

import numpy as np
import pytest

from gym_nmrdp import make_task
from nmrdp_agents.hidden.conjectures import Conjectures
from nmrdp_agents.hidden.machine_posterior import MachinePosterior
from nmrdp_agents.protocol import Episode
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms

TASK = make_task("NMRDP-Sequence-v0", horizon=12)
SETTING = setting_of(TASK, Terms(episodes=10**6, feedback="trajectory", noise=0.1))


def after_a_first_total_of(first):
    """The other 599 totals are zero, and all the words are random."""
    rng, H = np.random.default_rng(0), TASK.horizon
    posterior = MachinePosterior(SETTING, rng)
    for total in [first] + [0.0] * 599:
        labels = rng.integers(1, TASK.n_labels, size=H)
        posterior.record(Episode(np.zeros(H + 1, int), np.zeros(H, int), labels, total))
    return posterior.past


@pytest.mark.parametrize(("first", "surplus"), [(0.5, 0.2), (0.25, 0), (-0.5, 0)])
def test_a_surplus_is_what_lies_over_three_deviations_above_the_fit(first, surplus):
    found = np.array(after_a_first_total_of(first).surplus) * SETTING.span
    assert found[0] == pytest.approx(surplus, abs=0.02)
    assert not found[1:].any()


def test_probes_pay_for_a_surplus_after_their_stake_has_run_down():
    def best_pay(first):
        past, conjectures = after_a_first_total_of(first), Conjectures(SETTING, np.random.default_rng(0))
        return max(conjectures.probe(np.zeros((1, TASK.n_labels), int), past).pay.sum() for _ in range(100))

    assert best_pay(0.25) * SETTING.span < 0.01
    assert best_pay(0.5) * SETTING.span == pytest.approx(0.4, abs=0.05)

"""With their defaults, the agents learn."""

import numpy as np
import pytest

from nmrdp_baselines import run
from oracles import random_dense, sequence_variant, share_lost

SEQUENCE = "NMRDP-Sequence-v0"
TARGETS = [("ucbvi", "step", 300), ("oful", "trajectory", 100)]
LEARNERS = [target[:2] for target in TARGETS]


@pytest.mark.parametrize(("agent", "feedback", "limit"), TARGETS)
def test_regret_on_sequence(agent, feedback, limit):
    assert np.median([run(agent, SEQUENCE, 2000, seed, feedback).total for seed in range(3)]) <= limit


@pytest.mark.parametrize("variant", ["scaled", "negative", "offset", "final"])
@pytest.mark.parametrize(("agent", "feedback"), LEARNERS)
def test_the_same_defaults_serve_other_rewards(agent, feedback, variant):
    assert share_lost(run(agent, sequence_variant(variant), 1500, 0, feedback)) < 0.05


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("agent", "feedback"), LEARNERS)
def test_noisy_random_tasks_with_base_rewards(agent, feedback, seed):
    assert share_lost(run(agent, random_dense(seed, S=4, H=6).task(), 2000, 0, feedback, noise=0.3)) < 0.1


@pytest.mark.parametrize(("agent", "options"), [("ucbvi", {"bonus": "hoeffding"}), ("oful", {"features": "product"})])
def test_options_learn_too(agent, options):
    assert share_lost(run(agent, SEQUENCE, 2000, **options)) < 0.1


def test_ignoring_history_keeps_regret_linear():
    regret = run("ucbvi-markov", SEQUENCE, 2000).regret
    assert regret[1000:].sum() > 0.9 * regret[:1000].sum() > 1000


def test_uniform_loses_the_same_every_episode():
    assert run("uniform", SEQUENCE, 5).regret == pytest.approx([2.435402834280 - 0.112518865762] * 5)

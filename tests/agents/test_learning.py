"""With their defaults, the agents learn."""

import numpy as np
import pytest

from gym_nmrdp import evaluate
from nmrdp_baselines import run
from oracles import random_dense, random_policy, sequence_variant, share_lost

pytestmark = pytest.mark.slow

SEQUENCE = "NMRDP-Sequence-v0"
TARGETS = [
    ("ucbvi", "step", 300),
    ("ucbvi-rm", "step", 100),
    ("psrl", "step", 100),
    ("oful", "trajectory", 100),
    ("ts", "trajectory", 100),
    ("ucbvi-ts", "trajectory", 200),
]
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


@pytest.mark.parametrize("task", ["Office", "RiverSwim", "Coffee", "Charger", "Random"])
@pytest.mark.parametrize("agent", ["ucbvi-rm", "psrl", "ts", "ucbvi-ts"])
def test_the_same_defaults_serve_the_suite(agent, task):
    assert share_lost(run(agent, f"NMRDP-{task}-v0", 1000)) < 0.1


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("ucbvi", {"bonus": "hoeffding"}),
        ("oful", {"features": "product"}),
        ("ts", {"features": "product"}),
        ("ucbvi-ts", {"features": "product"}),
        ("ucbvi-ts", {"rare_switching": 1.0}),
        ("psrl", {"constants": "theory"}),
        ("qrm", {}),
        ("qrm", {"shaping": True}),
    ],
)
def test_options_learn_too(agent, options):
    assert share_lost(run(agent, SEQUENCE, 2000, **options)) < 0.1


def test_ignoring_history_keeps_regret_linear():
    regret = run("ucbvi-markov", SEQUENCE, 2000).regret
    assert regret[1000:].sum() > 0.9 * regret[:1000].sum() > 1000


def test_shaping_moves_every_policys_value_by_one_constant():
    dense = random_dense(1)
    shaped = run("qrm", dense.task(), 1, shaping=True).learner.shaped
    other = dense.task(reward=shaped.reward, final=shaped.final)
    policies = [random_policy(dense, seed) for seed in range(5)]
    assert np.abs(shaped.reward - dense.reward).max() > 0.1
    assert np.ptp([evaluate(other, policy) - evaluate(dense.task(), policy) for policy in policies]) < 1e-9


def test_uniform_loses_the_same_every_episode():
    assert run("uniform", SEQUENCE, 5).regret == pytest.approx([2.435402834280 - 0.112518865762] * 5)

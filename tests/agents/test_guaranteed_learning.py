"""The agents with nothing tuned learn, and keep their promises while they do."""

import numpy as np
import pytest

from gym_nmrdp import NMRDP, InputError, RewardMachine, make_task, solve
from gym_nmrdp.checks import TaskWarning
from hard_tasks import HARD_TASKS, action_costs, step_costs
from nmrdp_agents import KLUCBVI
from nmrdp_baselines import run, separation
from oracles import random_dense, share_lost
from watching import watched

pytestmark = pytest.mark.slow

SEQUENCE = "NMRDP-Sequence-v0"
THEORY = {"constants": "theory"}


@pytest.mark.parametrize(
    ("agent", "options", "noise", "limit"),
    [
        ("kl-ucbvi", {}, 0, 80),
        ("kl-ucbvi", {"shared": False}, 0, 230),
        ("kl-ts", {}, 0, 150),
        ("kl-ts", {}, 0.1, 500),
        ("ts", THEORY, 0, 100),
        ("ts", THEORY, 0.1, 400),
        ("probe-ts", {}, 0, 1500),
    ],
)
def test_regret_on_sequence(agent, options, noise, limit):
    feedback = "step" if agent == "kl-ucbvi" else "trajectory"
    assert run(agent, SEQUENCE, 2000, 0, feedback, noise, **options).total < limit


def test_oful_learns_with_theory_constants():
    result = run("oful", SEQUENCE, 100, 0, "trajectory", **THEORY)
    assert (result.total < 100, share_lost(result) < 0.01) == (True, True)


@pytest.mark.parametrize("make", HARD_TASKS)
@pytest.mark.parametrize(("agent", "episodes"), [("kl-ucbvi", 5000), ("kl-ts", 1500)])
def test_kl_agents_cope_with_each_kind_of_difficulty(agent, episodes, make):
    assert share_lost(run(agent, make(), episodes)) < (0.05 if agent == "kl-ucbvi" else 0.1)


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("base", ["none", "any"])
def test_kl_ucbvi_is_optimistic_and_its_certificate_holds(shared, base):
    for seed in range(12):  # every kind of labelling, with every kind of base reward
        task, history = random_dense(seed, base=base).task(), []
        agent = watched(KLUCBVI, lambda agent, _, seen=history: seen.append(agent.values), shared=shared)
        result = run(agent, task, 300, seed, noise=0.3 * (seed // 6))
        assert (np.array(history) >= solve(task).values - 1e-9)[:, :-1].all()
        assert (result.certificate >= result.regret).all()
        assert result.certificate[-1] < result.certificate[0]


def test_the_certificate_says_when_to_stop():
    result = run("kl-ucbvi", SEQUENCE, 20_000)
    assert (result.certificate >= result.regret).all()
    assert result.certificate[-1] < 0.25
    assert run("ucbvi", SEQUENCE, 5).certificate is None


@pytest.mark.parametrize(
    ("name", "neutral", "expected"),
    [
        ("Sequence", [0, 4], (2, 1, 0.43, 94)),
        ("Charger", None, (1, 0.2, 0.77, 27)),
        ("RiverSwim", None, (1, 1, 0, 11)),
    ],
)
def test_separation(name, neutral, expected):
    assert separation(f"NMRDP-{name}-v0", neutral) == pytest.approx(expected, abs=0.005)


def test_a_lock_needs_tests_as_long_as_its_code():
    next_state = [[0, 1, 4], [1, 4, 2], [2, 3, 4], [3, 4, 4], [4, 4, 4]]
    reward = np.zeros((5, 3))
    reward[2, 1] = 0.5
    task = NMRDP(np.ones((1, 3, 1)), [1], [[0, 1, 2]], RewardMachine(next_state, reward), horizon=8)
    assert separation(task, 0)[:3] == (3, 0.5, 1.0)
    assert run("probe-ts", task, 300, neutral=0, test_length=3).final_gap < 1e-9
    assert run("probe-ts", task, 300, neutral=0, test_length=1).final_gap > 0.1


@pytest.mark.parametrize(("make", "cause"), [(step_costs, "not neutral"), (action_costs, "base rewards")])
def test_a_false_assumption_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        separation(make())
    with pytest.warns(TaskWarning, match="guarantee of probe-ts does not hold"):
        run("probe-ts", make(), 400)


def test_probe_ts_gives_up_words_that_cannot_be_spelled():
    assert len(run("probe-ts", "NMRDP-RiverSwim-v0", 400).learner.probes) < 200
    with pytest.raises(InputError, match="neutral="):
        run("probe-ts", make_task("NMRDP-Lock-v0"))


def test_probe_ts_asks_only_for_the_words_that_separation_counts():
    machine = RewardMachine([[0, 2, 1], [1, 0, 2], [2, 2, 2]], [[0, 0, 1], [0, 0.25, 0], [0, 0, 1]])
    task = NMRDP(np.ones((1, 3, 1)), [1], [[0, 1, 2]], machine, horizon=4)
    assert separation(task, 0)[:3] == (2, 1, 1)
    agent = run("probe-ts", task, 200, neutral=0, margin=1).learner
    assert (agent.table.access, agent.scores.out_of_reach) == ([(), (1,), (2,)], set())

"""What the proofs rest on, with theory constants."""

import numpy as np
import pytest

from gym_nmrdp import NMRDP, InputError, RewardMachine, evaluate, solve
from nmrdp_agents import OFUL, UCBVI
from nmrdp_agents.estimation.policy_space import distinct_policies
from nmrdp_baselines import run
from oracles import random_dense


def watched(make, watch, **options):
    """An agent that calls `watch(agent, policy)` after each plan."""

    def build(setting, structure, dynamics, rng):
        known = {"setting": setting, "structure": structure, "dynamics": dynamics, "rng": rng}
        wanted = make.__init__.__code__.co_varnames[: make.__init__.__code__.co_argcount]
        agent = make(**{name: value for name, value in known.items() if name in wanted}, **options)
        agent.setting, agent.dynamics, plan = setting, dynamics, agent.plan

        def watched_plan():
            policy = plan()
            watch(agent, policy)
            return policy

        agent.plan = watched_plan
        return agent

    return build


def true_weights(dense, setting):
    """For edge features, in the agent's units. The lowest base reward is moved into the edges."""
    edges = dense.reward + dense.base.min() - setting.centre
    pairs = (dense.base - dense.base.min()).ravel() if dense.base.any() else []
    return np.concatenate([dense.final, edges.ravel(), pairs]) / setting.span


@pytest.mark.parametrize("bonus", ["hoeffding", "bernstein"])
@pytest.mark.parametrize("make", [UCBVI])
def test_ucbvi_is_optimistic_in_every_episode(make, bonus):
    for seed in range(20):
        task, history = random_dense(seed).task(), []
        agent = watched(make, lambda agent, _, seen=history: seen.append(agent.values), constants="theory", bonus=bonus)
        run(agent, task, 150, seed, noise=0.3 * (seed % 2))
        assert (np.array(history) >= solve(task).values - 1e-9)[:, :-1].all()
        assert (np.diff(history, axis=0) <= 1e-12).all()


@pytest.mark.parametrize("bonus", ["hoeffding", "bernstein"])
@pytest.mark.parametrize("make", [UCBVI])
def test_ucbvi_stays_optimistic_once_the_bonus_is_below_the_cap(make, bonus):
    machine = RewardMachine([[0, 0]], [[0, 1]])
    task, values = NMRDP([[[0.8, 0.2]]] * 2, [1, 0], [0, 1], machine, horizon=1), []
    agent = watched(make, lambda agent, _: values.append(agent.values[0, 0, 0]), constants="theory", bonus=bonus)
    run(agent, task, 30_000 if bonus == "hoeffding" else 2000)
    assert 0.2 <= min(values) == values[-1] < 0.98


def test_ofuls_ellipsoid_covers_the_truth_and_its_index_is_optimistic():
    for seed in range(20):
        dense = random_dense(seed, base=["none", "pair"][seed % 2])
        optimal = solve(dense.task()).value

        def watch(agent, _, dense=dense, optimal=optimal):
            weights = true_weights(dense, agent.setting)
            assert np.abs(weights).max() <= 1
            assert agent.model.ridge.distance(weights) <= agent.radius
            assert agent.index >= agent.setting.scaled_total(optimal)

        run(watched(OFUL, watch, constants="theory"), dense.task(), 25, seed, "trajectory", noise=5.0 * (seed % 3))


def test_ofuls_ascent_comes_near_the_enumerated_maximum():
    shortfalls = []
    for seed in range(8):
        task, listed = random_dense(seed, S=2, U=2, H=3, base="none").task(), []

        def watch(agent, _, listed=listed):
            ridge = agent.model.ridge
            if not listed:
                listed.extend(distinct_policies(agent.dynamics, agent.model.features, 3, "")[1])
            widths = np.array([np.linalg.norm(ridge.whiten(x)) for x in listed])
            indices = np.array(listed) @ ridge.estimate() + agent.radius * widths
            assert agent.index <= indices.max() + 1e-9
            shortfalls.append((indices.max() - agent.index) / np.ptp(indices) if np.ptp(indices) > 1e-9 else 0)

        run(watched(OFUL, watch), task, 30, seed, "trajectory", noise=1.0)
    assert np.mean(np.array(shortfalls) < 1e-9) > 0.8
    assert np.mean(shortfalls) < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_ofuls_exact_solver_lists_an_optimal_policy_and_finds_it(seed):
    dense = random_dense(seed, S=2, U=2, H=3, base="pair")
    task = dense.task()

    def watch(agent, policy):
        expected = agent.model.features.of_policy(agent.dynamics, policy) @ true_weights(dense, agent.setting)
        assert expected == pytest.approx(agent.setting.scaled_total(evaluate(task, policy)))

    assert run(watched(OFUL, watch, solver="exact"), task, 100, feedback="trajectory").final_gap < 1e-3


def test_oful_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match='solver="ascent"'):
        run("oful", "NMRDP-Sequence-v0", solver="exact")
    with pytest.raises(InputError, match="linear in the features"):
        run("oful", "NMRDP-Sequence-v0", features="product", constants="theory")

"""What the proofs rest on, with theory constants."""

import itertools
import math

import numpy as np
import pytest

from gym_nmrdp import NMRDP, InputError, Policy, RewardMachine, evaluate, make_task, solve
from nmrdp_agents import (
    OFUL,
    UCBVI,
    Elimination,
    Episode,
    SharedUCBVI,
    Structure,
    ThompsonSampling,
    ThompsonUCBVI,
    TreeUCB,
)
from nmrdp_agents.planners.policy_space import distinct_policies
from nmrdp_baselines import run
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms
from oracles import all_episodes, random_dense, random_policy
from watching import true_weights, watched

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("bonus", ["hoeffding", "bernstein"])
@pytest.mark.parametrize("make", [UCBVI, SharedUCBVI])
def test_ucbvi_is_optimistic_in_every_episode(make, bonus):
    for seed in range(20):
        task, history = random_dense(seed).task(), []
        agent = watched(make, lambda agent, _, seen=history: seen.append(agent.values), constants="theory", bonus=bonus)
        run(agent, task, 150, seed, noise=0.3 * (seed % 2))
        assert (np.array(history) >= solve(task).values - 1e-9)[:, :-1].all()
        assert (np.diff(history, axis=0) <= 1e-12).all()


@pytest.mark.parametrize("bonus", ["hoeffding", "bernstein"])
@pytest.mark.parametrize("make", [UCBVI, SharedUCBVI])
def test_ucbvis_bonus_is_the_papers(make, bonus):
    """A tenth of these bonuses is still wide enough, so only their formula can tell a cut."""
    K, log = 20_000, math.log(5 * 2 * 20_000 / 0.025)
    task = NMRDP([[[0.8, 0.2]]] * 2, [1, 0], [0, 1], RewardMachine([[0, 0]], [[0, 1]]), horizon=1)
    agent = make(
        setting_of(task, Terms(K, "step", 0.0)),
        Structure(task.machine.next_state, "nothing"),
        bonus=bonus,
        constants="theory",
    )
    for won in np.arange(K) % 5 == 0:
        agent.update(Episode(np.array([0, won]), np.array([0]), np.array([int(won)]), won, np.array([float(won)])))
    agent.plan()
    bernstein = math.sqrt(8 * log * 0.16 / K) + 14 * log / (3 * K) + math.sqrt(8 / K)
    assert agent.values[0, 0, 0] == pytest.approx(0.2 + (bernstein if bonus == "bernstein" else 7 * log / math.sqrt(K)))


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


@pytest.mark.parametrize(
    ("make", "options"), [(ThompsonSampling, {}), (ThompsonUCBVI, {}), (ThompsonUCBVI, {"rare_switching": 1.0})]
)
def test_thompson_agents_cover_the_truth_and_are_often_optimistic(make, options):
    for seed in range(20):
        dense, overrated = random_dense(seed, base=["none", "pair"][seed % 2]), []
        best, rng = solve(dense.task()).policy, np.random.default_rng(seed)

        def watch(agent, _, dense=dense, best=best, overrated=overrated, rng=rng):
            weights, model = true_weights(dense, agent.setting), agent.model
            assert model.ridge.distance(weights) <= model.proven_radius(model.delta / 2)
            overrated.append(model.features.of_policy(agent.dynamics, best) @ (model.sample(rng) - weights) >= 0)

        run(
            watched(make, watch, constants="theory", **options), dense.task(), 100, seed, "trajectory", 5.0 * (seed % 3)
        )
        assert np.mean(overrated) >= 1 / 7


def test_ucbvi_tss_balls_cover_the_error_in_the_dynamics():
    for seed in range(20):
        dense = random_dense(seed, base="pair")
        optimal = solve(dense.task()).value

        def watch(agent, _, dense=dense, optimal=optimal):
            agent.plan_for(true_weights(dense, agent.setting))
            assert dense.initial @ agent.planner.values[0, :, 0] >= agent.setting.scaled_total(optimal) - 1e-9

        run(watched(ThompsonUCBVI, watch, constants="theory"), dense.task(), 100, seed, "trajectory")


@pytest.mark.parametrize("constants", ["tuned", "theory"])
def test_rare_switching_switches_logarithmically_often(constants):
    options = {"feedback": "trajectory", "rare_switching": 1.0, "constants": constants}
    short, long = (run("ucbvi-ts", "NMRDP-Sequence-v0", K, **options).learner.model for K in (500, 5000))
    d = long.ridge.size
    assert long.switches <= d * math.log2(1 + 5000 * (30**2 + 1) / (d * long.ridge.penalty))
    assert 0 < long.switches - short.switches <= 1.5 * d * math.log2(10)


def test_elimination_keeps_an_optimal_policy_and_drops_others():
    kept = []
    for seed in range(20):
        task = random_dense(seed, S=2, U=2, L=2, H=2, base="none").task()
        before, after = (
            run("elimination", task, K, seed, "trajectory", 0.05, constants="theory").learner.survivors
            for K in (1, 1016)
        )
        assert max(evaluate(task, policy) for policy in after) == pytest.approx(solve(task).value)
        kept.append(len(after) / len(before))
    assert np.median(kept) < 0.5


def test_the_trajectory_wise_region_holds_for_every_trajectory():
    closest = 0
    for seed in range(10):
        dense = random_dense(seed, S=2, U=2, H=3, base="pair")
        episodes = [episode for episode, _ in all_episodes(dense, random_policy(dense, 0))]
        candidates, batches = [random_policy(dense, other) for other in range(4)], {}

        def watch(agent, _, batches=batches):
            batches[agent.batch] = agent.ridge, agent.radius  # each batch fills a ridge of its own

        make = watched(Elimination, watch, constants="theory", candidates=candidates)
        agent = run(make, dense.task(), 8 + 16 + 32 + 64 + 128, seed, "trajectory", noise=1.0).learner
        for (ridge, radius), episode in itertools.product(batches.values(), episodes):
            x = agent.features.of_episode(episode)
            error = abs(x @ ridge.estimate() - agent.setting.scaled_total(episode.total))
            closest = max(closest, error / (radius * np.linalg.norm(ridge.whiten(x))))
    assert 0.3 < closest <= 1  # it holds, and is not vacuous


def test_elimination_chooses_among_candidates_and_refuses_a_large_task():
    task = make_task("NMRDP-Sequence-v0")
    best = solve(task).policy
    result = run("elimination", task, 500, feedback="trajectory", candidates=[Policy.uniform(30, 9, 4, 5), best])
    assert (result.learner.survivors, result.final_gap) == ([best], pytest.approx(0, abs=1e-12))
    with pytest.raises(InputError, match="use ts or oful"):
        run("elimination", task)


def test_tree_ucbs_bounds_hold_and_it_learns_any_function_of_the_word():
    lost = at_stake = 0
    for seed in range(20):
        task = random_dense(seed, L=2, H=3, base="none").task()
        returns = np.array([task.machine.total(word) for word in itertools.product(range(2), repeat=3)])

        def watch(agent, _, returns=returns):
            assert (agent.upper >= agent.setting.scaled_total(returns) - 1e-12).all()

        result = run(watched(TreeUCB, watch, constants="theory"), task, 500, seed, "trajectory", noise=0.1)
        lost, at_stake = lost + result.final_gap, at_stake + result.optimal_value - result.uniform_value
    assert lost < 0.02 * at_stake


def test_tree_ucb_tries_each_code_once_and_refuses_long_words():
    assert sorted(run("tree-ucb", make_task("NMRDP-Lock-v0", length=4), 40).regret) == [0] * 25 + [1] * 15
    with pytest.raises(InputError, match=r"5\^30 label words.*use machine-psrl"):
        run("tree-ucb", "NMRDP-Sequence-v0")


def test_tuned_tree_ucb_returns_to_a_word_that_was_unlucky():
    task = make_task("NMRDP-Lock-v0", length=2, gap=0.25)
    assert max(run("tree-ucb", task, 2000, seed, "trajectory", 0.5).final_gap for seed in range(30)) < 0.05

"""The shared estimators, against plain linear algebra and hand-worked cases."""

import numba
import numpy as np
import pytest

from gym_nmrdp import Policy
from gym_nmrdp.env.sampling import play
from nmrdp_agents import Episode, Structure
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.models.features import Features
from nmrdp_agents.models.ridge import Ridge
from nmrdp_agents.models.step_rewards import StepRewards
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms
from oracles import all_episodes, random_dense, random_policy

pytestmark = pytest.mark.kernels


def uniform_episodes(task, count):
    policy = Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels)
    rng = np.random.default_rng(0)
    played = [play(task, policy, rng) for _ in range(count)]
    return [Episode(x.states, x.actions, x.labels, x.rewards.sum(), x.rewards) for x in played]


def test_ridge_matches_the_normal_equations():
    rng, ridge = np.random.default_rng(0), Ridge(4, 0.5)
    x, y, probe = rng.normal(size=(30, 4)), rng.normal(size=30), rng.normal(size=4)
    potential = 0
    for row, target in zip(x, y, strict=True):
        potential += min(1, np.sum(ridge.whiten(row) ** 2))
        ridge.add(row, target)
    gram = 0.5 * np.eye(4) + x.T @ x
    estimate = np.linalg.solve(gram, x.T @ y)
    assert ridge.estimate() == pytest.approx(estimate)
    assert ridge.colour(ridge.whiten(probe)) == pytest.approx(np.linalg.solve(gram, probe))
    assert ridge.distance(probe) ** 2 == pytest.approx((probe - estimate) @ gram @ (probe - estimate))
    assert ridge.information() == pytest.approx(np.linalg.slogdet(gram / 0.5)[1])
    assert potential <= 2 * ridge.information()  # the elliptical potential lemma


@pytest.mark.slow
@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="a million updates")
def test_ridge_stays_accurate_over_a_million_collinear_episodes():
    rng, ridge, truth = np.random.default_rng(0), Ridge(6, 1e-6), np.array([0.3, -0.2, 0.9, 0.0, 0.5, 0.1])
    counts = rng.multinomial(30, [0.7, 0.2, 0.09999, 0.00001], size=10**6).astype(float)  # they always sum to 30
    x = np.column_stack([counts, counts[:, 0], np.ones(len(counts))])
    for row, target in zip(x, (x @ truth).tolist(), strict=True):
        ridge.add(row, target)
    assert np.abs(x @ (ridge.estimate() - truth)).max() < 1e-7
    assert ridge.estimate() == pytest.approx(np.linalg.lstsq(x, x @ truth)[0], abs=1e-4)


def test_counts_grow_with_the_outcomes_seen():
    counts = Counts(2)
    counts.record(np.array([1, 1, 0, 1, 1]), np.array([7, 8, 5, 9, 7]), np.array([0, 1, 2, 3, 0]))
    out = counts.outcomes
    row = slice(out.start[1], out.stop[1])
    assert (out.next_state[row].tolist(), out.label[row].tolist()) == ([7, 8, 9], [0, 1, 3])
    assert out.probability[row].tolist() == [0.5, 0.25, 0.25]
    assert counts.visits.tolist() == [1, 4]


def test_step_rewards_are_a_bayesian_regression():
    task = random_dense(2, base="none").task()
    setting, next_state = setting_of(task, Terms(1, "step", noise=2.0)), task.machine.next_state
    model, rows, targets = StepRewards(setting, Structure(next_state, "nothing")), [], []
    for episode in uniform_episodes(task, 8):
        u = episode.memory_states(next_state)
        model.record(episode, episode.states[:-1] * 2 + episode.actions, u)
        rows += [np.eye(12)[3 * u[h] + episode.labels[h]] + (h == 3) * np.eye(12)[9 + u[4]] for h in range(4)]
        targets += list((episode.rewards - setting.centre) / setting.span)
    x, noise = np.array(rows), (2.0 / setting.span) ** 2
    covariance = np.linalg.inv(np.eye(12) + x.T @ x / noise)
    mean = covariance @ x.T @ targets / noise
    edges = np.eye(12)[:9]
    for found, probes in zip(
        model.credible_bounds(0.1), (edges, edges + np.eye(12)[9 + next_state.ravel()]), strict=True
    ):
        expected = probes @ mean + 0.1 * np.sqrt(np.diag(probes @ covariance @ probes.T))
        top = (setting.reward_range[1] - setting.centre) / setting.span
        assert found.ravel() == pytest.approx(np.minimum(expected, top), abs=1e-6)
    rng = np.random.default_rng(0)
    draws = np.array([np.concatenate([x.ravel() for x in model.sample(rng)]) for _ in range(3000)])
    assert draws.mean(axis=0) == pytest.approx(mean, abs=0.08)
    assert np.cov(draws.T) == pytest.approx(covariance, abs=0.1)


@pytest.mark.parametrize("kind", ["edges", "product"])
def test_a_policys_features_are_the_mean_of_its_episodes(kind):
    task = random_dense(2, base="pair").task()
    features = Features(setting_of(task, Terms(1, "step", 0)), Structure(task.machine.next_state, "pair"), kind)
    expected = features.of_policy(task.world, Policy(np.full((4, 3, 3, 2), 0.5), task.machine.next_state))
    sampled = np.mean([features.of_episode(episode) for episode in uniform_episodes(task, 3000)], axis=0)
    assert sampled == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_second_moments_match_enumeration(seed):
    dense = random_dense(seed, S=2, H=3, base="pair")
    task, policy = dense.task(), random_policy(dense, seed)
    features = Features(setting_of(task, Terms(1, "step", 0)), Structure(dense.next_state, "pair"), "edges")
    episodes, chances = zip(*all_episodes(dense, policy), strict=True)
    x = np.array([features.of_episode(episode) for episode in episodes])
    mean, square = features.second_moments(task.world, policy)
    assert mean == pytest.approx(chances @ x)
    assert square == pytest.approx(x.T * chances @ x)

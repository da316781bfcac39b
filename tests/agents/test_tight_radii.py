"""Each guarantee holds on an instance where its radius is nearly tight, and fails there with a tenth of the radius."""

import numpy as np
import pytest

from gym_nmrdp import NMRDP, Policy, RewardMachine, solve
from nmrdp_agents import KLUCBVI, OFUL, Elimination, KLThompson, ThompsonSampling, TreeUCB, kl_ucbvi, tree_ucb, ucbvi_ts
from nmrdp_agents.hidden.residuals import Scores
from nmrdp_agents.models import step_rewards
from nmrdp_agents.models.ridge import Ridge
from nmrdp_baselines import run
from watching import watched

pytestmark = pytest.mark.slow

RUNS = 40


def rare_prize():
    """One step. Action 0 pays 0.1 for sure, and action 1 pays 1 with chance 0.15."""
    moves = np.tile([[0, 1, 0], [0.85, 0, 0.15]], (3, 1, 1))
    return NMRDP(moves, [1, 0, 0], [0, 1, 2], RewardMachine([[0, 0, 0]], [[0, 0.1, 1]]), horizon=1)


def close_arms():
    return NMRDP(np.ones((1, 2, 1)), [1], [[0, 1]], RewardMachine([[0, 0]], [[0.0, 0.1]]), horizon=1)


def fails(make, holds, task, seed, feedback="step", noise=0.0, **options):
    verdicts = []
    run(watched(make, lambda agent, _: verdicts.append(holds(agent)), **options), task, 100, seed, feedback, noise)
    return not all(verdicts)


def optimism(seed):
    return fails(KLUCBVI, lambda agent: agent.values[0, 0, 0] >= 0.15 - 1e-9, rare_prize(), seed)


def reward_bounds(seed):
    task = NMRDP(np.ones((1, 2, 1)), [1], [[0, 1]], RewardMachine([[0, 0, 0]], [[0.4, 0.5, 1]]), horizon=1)
    return fails(KLUCBVI, lambda agent: agent.values[0, 0, 0] >= 0.5 - 1e-9, task, seed, noise=0.2)


def certified_value(seed):
    """With one action and a rare loss, the upper value less the certificate is a lower bound on V*."""
    task = NMRDP([[[0.85, 0.15]]] * 2, [1, 0], [0, 1], RewardMachine([[0, 0]], [[1, 0]]), horizon=1)
    return fails(KLUCBVI, lambda agent: agent.values[0, 0, 0] - agent.certificate <= 0.85 + 1e-9, task, seed)


def balls_for_true_weights(seed):
    def optimistic(agent):
        agent.plan_for(np.array([0, 0, 0.1, 1]))
        return agent.planner.values[0, 0, 0] >= 0.15 - 1e-9

    return fails(KLThompson, optimistic, rare_prize(), seed, "trajectory")


def ellipsoid(make, **options):
    def covered(agent):
        return agent.model.ridge.distance(np.array([0.0, 0.0, 1.0])) <= agent.model.proven_radius(0.025)

    return lambda seed: fails(make, covered, close_arms(), seed, "trajectory", 0.2, **options)


def index(seed):
    return fails(
        OFUL, lambda agent: agent.index >= 1, close_arms(), seed, "trajectory", 0.2, solver="exact", constants="theory"
    )


def word_bounds(seed):
    task = NMRDP(np.ones((1, 2, 1)), [1], [[0, 1]], RewardMachine([[0, 0, 0]], [[0.4, 0.5, 1]]), horizon=1)
    return fails(
        TreeUCB,
        lambda agent: agent.upper[1] >= agent.setting.scaled_total(0.5),
        task,
        seed,
        "trajectory",
        0.2,
        constants="theory",
    )


def batch_regions(seed):
    """Some batch's region misses an arm's true reward."""
    rewards, missed = np.array([0.1, 0, 0, 0, 0, 0]), []

    class Watched(Elimination):
        def _eliminate(self):
            for arm, reward in enumerate(rewards):
                x = np.eye(7)[0] + np.eye(7)[1 + arm]
                error = abs(x @ self.ridge.estimate() - self._setting.scaled_total(reward))
                missed.append(error > self.radius * np.linalg.norm(self.ridge.whiten(x)))
            super()._eliminate()

    task = NMRDP(np.ones((1, 6, 1)), [1], [[0, 1, 2, 3, 4, 5]], RewardMachine([[0] * 6], [rewards]), 1)
    arms = [Policy.deterministic([[[a]]], [[0] * 6], 6) for a in range(6)]
    run(Watched, task, 120, seed, "trajectory", 2.0, constants="theory", candidates=arms)
    return any(missed)


def table(seed):
    """Label 1 pays on every second use. The machine has two states."""
    machine = RewardMachine([[0, 1], [1, 0]], [[0, 0], [0, 1]])
    task = NMRDP(np.ones((1, 2, 1)), [1], [[0, 1]], machine, horizon=4)
    result = run("probe-ts", task, 150, seed, "trajectory", 0.1, neutral=0, test_length=1, margin=1)
    assert solve(task).value == 2
    return not np.array_equal(result.machine.next_state, machine.next_state)


def tenth_of(owner, name):
    def cut(monkeypatch):
        whole = getattr(owner, name)
        if isinstance(whole, property):
            monkeypatch.setattr(owner, name, property(lambda self: whole.fget(self) / 10))
        else:
            monkeypatch.setattr(owner, name, lambda *arguments: whole(*arguments) / 10)

    return cut


def tenth_of_reward_widths(monkeypatch):
    whole = step_rewards._proven
    monkeypatch.setattr(step_rewards, "_proven", lambda *given: whole(*given[:3], given[3] / 100, *given[4:]))


CASES = {
    "kl-ucbvi optimism": (optimism, tenth_of(kl_ucbvi, "optimism_radii")),
    "kl-ucbvi rewards": (reward_bounds, tenth_of_reward_widths),
    "kl-ucbvi certificate": (certified_value, tenth_of(kl_ucbvi, "law_radii")),
    "kl-ts balls": (balls_for_true_weights, tenth_of(ucbvi_ts, "optimism_radii")),
    "kl-ts ellipsoid": (ellipsoid(KLThompson), tenth_of(Ridge, "proven_radius")),
    "ts": (ellipsoid(ThompsonSampling, constants="theory"), tenth_of(Ridge, "proven_radius")),
    "oful": (index, tenth_of(Ridge, "proven_radius")),
    "elimination": (batch_regions, tenth_of(Elimination, "radius")),
    "tree-ucb": (word_bounds, tenth_of(tree_ucb, "half_width")),
    "probe-ts": (table, tenth_of(Scores, "width")),
}


@pytest.mark.parametrize("case", CASES)
def test_a_guarantee_holds_with_its_radius_and_not_with_a_tenth(case, monkeypatch):
    failed, cut = CASES[case]
    assert sum(map(failed, range(RUNS))) <= 0.05 * RUNS
    cut(monkeypatch)
    assert sum(map(failed, range(RUNS))) > 0.15 * RUNS

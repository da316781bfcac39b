import numpy as np
import pytest

from gym_nmrdp import NMRDP, RewardMachine
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.planners.design import optimal_design
from nmrdp_agents.planners.optimism import Bonus, OptimisticPlanner
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms

pytestmark = pytest.mark.kernels


def test_each_term_of_the_bonus():
    task = NMRDP([[[0.5, 0.5]]] * 2, [1, 0], [0, 1], RewardMachine([[0, 0]], [[0, 1]]), horizon=1)
    planner, counts = OptimisticPlanner(setting_of(task, Terms(1, "step", 0)), task.machine.next_state), Counts(2)
    counts.record(np.zeros(100, dtype=int), *[np.repeat([0, 1], [80, 20])] * 2)  # mean 0.2, deviation 0.4
    reward = np.array([[[0.0, 1.0]]])
    planner.plan(counts, reward, reward, Bonus(0.1, 0.2, 0.3, 0.4, 0.5), slack=np.full((2, 2, 1), 0.09))
    expected = 0.2 + (0.1 + 0.2 * 0.4 + 0.4 * 0.8 + 0.3) / 10 + (0.3 + 0.5 * 0.8) / 100
    assert planner.values[0, :, 0] == pytest.approx([expected, 1.0])


def test_the_design_meets_the_kiefer_wolfowitz_bound_where_uniform_weights_do_not():
    x = np.vstack([np.eye(3), np.tile([1.0, 0.1, 0], (50, 1))]) @ np.random.default_rng(0).normal(size=(3, 5))

    def worst_leverage(weights):
        return np.diag(x @ np.linalg.pinv(x.T * weights @ x) @ x.T).max()

    assert worst_leverage(optimal_design(x[:, :, None] * x[:, None])) <= 3.15 < worst_leverage(np.full(53, 1 / 53))

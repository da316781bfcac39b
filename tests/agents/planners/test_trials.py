"""Plans that count on actions never tried."""

from operator import attrgetter

import numpy as np
import pytest

from gym_nmrdp import Policy
from nmrdp_agents.planners.trials import with_trials
from nmrdp_baselines import run

VISITS = np.ravel([[1, 2, 1, 9], [3, 0, 1, 0], [1, 1, 0, 4]])
PLAN = Policy.deterministic(np.tile([[2, 3], [1, 2], [0, 2]], (8000, 1, 1)), [[0, 1], [1, 0]], 4)


@pytest.mark.parametrize(
    ("state", "memory", "shares"),
    [
        (0, 0, [0, 0, 1, 0]),
        (1, 0, [1 / 8, 3 / 8, 1 / 8, 3 / 8]),
        (1, 1, [0, 0, 1, 0]),
        (2, 0, [1, 0, 0, 0]),
        (2, 1, [1 / 8, 1 / 8, 5 / 8, 1 / 8]),
    ],
)
def test_only_untried_actions_are_drawn_anew_on_each_step(state, memory, shares):
    policy = with_trials(PLAN, VISITS, np.random.default_rng(0))
    assert policy.probabilities[:, state, memory].mean(axis=0) == pytest.approx(shares, abs=0.02)
    assert np.array_equal(policy.memory, PLAN.memory)


@pytest.mark.parametrize(
    ("agent", "counts"), [("machine-psrl", "_dynamics.counts"), ("ucbvi-ts", "_counts"), ("window-ts", "_counts")]
)
def test_agents_soon_find_their_way_round_a_walled_world(agent, counts):
    def tried(seed):
        learner = run(agent, "NMRDP-Office-v0", 10, seed, "trajectory").learner
        return np.count_nonzero(attrgetter(counts)(learner).visits)

    assert min(map(tried, range(3))) > 80  # the plans alone try 25 to 55

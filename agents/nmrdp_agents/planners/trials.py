"""What a plan does where it counts on an action that was never tried.

A planner can only guess or hope where such an action leads, and a policy is fixed for its episode. If the action hits a
wall, the plan repeats it to the end, and the episode teaches one thing. Drawing anew for each step gets it moving.
"""

import numpy as np

from gym_nmrdp.arrays import Floats
from gym_nmrdp.policy import Policy


def with_trials(plan: Policy, visits: Floats, rng: np.random.Generator) -> Policy:
    """In place of an action with no `visits` [S * A], each step takes one of those or, as often, any action at all."""
    untried = visits.reshape(plan.stored.actions.shape[1], -1) == 0
    states, n_actions = np.flatnonzero(untried.any(axis=1)), untried.shape[1]
    if not len(states):
        return plan
    actions, untried, rows = plan.stored.actions.copy(), untried[states], np.arange(len(states))
    choices = np.where(rng.random((len(actions), len(states))) < 0.5, untried.sum(axis=1), n_actions)
    drawn, planned = np.argsort(~untried, kind="stable")[rows, rng.integers(choices)], actions[:, states]
    actions[:, states] = np.where(untried[rows[:, None], planned], drawn.astype(actions.dtype)[..., None], planned)
    return Policy.unchecked(actions, plan.stored.memory, n_actions)

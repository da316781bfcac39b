"""How far apart two machines' returns can be."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP


def largest_difference(one: RewardMachine, other: RewardMachine, task: NMRDP) -> float:
    """Over the episodes that the task's world can have, with its horizon and discount."""
    difference, out = one.minus(other), task.world.outcomes
    checks.fits_in_memory("the steps by pair of machine states", len(out.label), difference.n_states)
    sources, paid = task.world.pairs // task.n_actions, difference.reward[:, out.label].T
    targets, firsts = difference.next_state[:, out.label].T, np.flatnonzero(np.diff(sources, prepend=-1))
    largest = 0.0
    for sign in (1, -1):
        most = np.tile(sign * difference.final / task.discount, (task.n_states, 1))
        for _ in range(task.horizon):
            most = np.maximum.reduceat(sign * paid + task.discount * most[out.next_state[:, None], targets], firsts)
        largest = max(largest, most[task.world.initial > 0, 0].max())
    return float(largest)

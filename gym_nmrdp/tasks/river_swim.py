"""NMRDP-RiverSwim-v0, the patrol form of RiverSwim. The difficulty: deep exploration."""

import numpy as np
import scipy.sparse

from gym_nmrdp import checks
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP


def river_swim(states: int = 6, horizon: int = 40) -> NMRDP:
    """Patrol a river, against the current on the way out.

    Action 0 drifts left and action 1 swims right. Acting at the right end pays 1 if the machine is armed, and
    disarms it. Acting at the left end arms it. It starts armed, at the left end.
    """
    S = checks.integer("states", states, 2, 100_000)
    here = np.arange(S)
    swim = np.tile([0.05, 0.35, 0.6], (S, 1))  # left, stay, right
    swim[0], swim[-1] = [0.0, 0.4, 0.6], [0.4, 0.6, 0.0]
    chances = np.stack([np.tile([1.0, 0.0, 0.0], (S, 1)), swim], axis=1)
    targets = np.repeat(np.clip(np.add.outer(here, [-1, 0, 1]), 0, S - 1), 2, axis=0)
    rows = np.repeat(np.arange(2 * S), 3)
    transitions = scipy.sparse.coo_array((chances.ravel(), (rows, targets.ravel())), shape=(2 * S, S))

    labels = np.zeros((S, 2))
    labels[0], labels[-1] = 1, 2
    machine = RewardMachine([[0, 0, 1], [1, 0, 1]], [[0, 0, 1], [0, 0, 0]])
    layout = Layout(np.column_stack([0 * here, here]), {(0, 0): "left", (0, S - 1): "right"})
    return NMRDP(transitions, here == 0, labels, machine, horizon, alphabet=["", "left", "right"], layout=layout)

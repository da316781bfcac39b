"""Where an optimal policy goes."""

import numpy as np

from gym_nmrdp.arrays import Floats
from gym_nmrdp.planning import Solution

NEGLIGIBLE = 1e-7


def optimal_flow(solution: Solution) -> Floats:
    """How often [outcomes, U] an optimal policy takes each outcome in each machine state, until no more is to be had.

    Of the optimal actions it prefers the one that it would take with the least time left, so it does not dawdle.
    """
    task, values = solution.task, solution.values
    out, pairs = task.world.outcomes, task.world.pairs
    tolerance = 1e-12 * max(values.max(), -values.min(), 1e-300)
    chosen = solution.policy.stored.actions
    urgent, done = chosen.copy(), np.ones(values.shape, dtype=bool)
    for h in range(task.horizon - 1, -1, -1):  # a step at a time, so that no temporary is as large as the values
        unchanged = np.abs(values[h] - values[h + 1]) <= tolerance
        urgent[h] = np.where(unchanged, urgent[min(h + 1, task.horizon - 1)], chosen[h])
        done[h] = done[h + 1] & unchanged

    flow, mass = np.zeros((len(pairs), task.machine.n_states)), np.zeros(values.shape[1:])
    mass[:, 0] = task.world.initial
    for h in range(task.horizon):
        s, u = (np.ascontiguousarray(x) for x in np.nonzero((mass > NEGLIGIBLE) & ~done[h]))
        if not len(s):
            break
        wanted = urgent[h, s, u].astype(np.int64)
        optimal = solution.gaps(np.full(len(s), h), s, u, wanted) <= tolerance
        pair = s * task.n_actions + np.where(optimal, wanted, chosen[h, s, u])
        o, owner = task.world.outcomes_between(pair, pair)
        moved = mass[s, u][owner] * out.probability[o]
        flow[o, u[owner]] += moved
        mass = np.zeros_like(mass)
        np.add.at(mass, (out.next_state[o], task.machine.next_state[u[owner], out.label[o]]), moved)
    return flow

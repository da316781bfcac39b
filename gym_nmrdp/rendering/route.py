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
    tolerance = 1e-12 * max(np.abs(values).max(), 1e-300)
    chosen = solution.policy.tables[0]
    urgent, done = chosen.copy(), np.abs(values - values[-1]) <= tolerance
    for h in range(task.horizon - 2, -1, -1):
        urgent[h] = np.where(np.abs(values[h] - values[h + 1]) <= tolerance, urgent[h + 1], chosen[h])
        done[h] &= done[h + 1]

    flow, mass = np.zeros((len(pairs), task.machine.n_states)), np.zeros(values.shape[1:])
    mass[:, 0] = task.world.initial
    for h in range(task.horizon):
        s, u = (np.ascontiguousarray(x) for x in np.nonzero((mass > NEGLIGIBLE) & ~done[h]))
        wanted = urgent[h, s, u].astype(np.int64)
        optimal = solution.gaps(np.full(len(s), h), s, u, wanted) <= tolerance
        pair = s * task.n_actions + np.where(optimal, wanted, chosen[h, s, u])
        counts = out.stop[pair] - out.start[pair]
        owner = np.repeat(np.arange(len(pair)), counts)
        o = np.arange(len(owner)) + (out.stop[pair] - counts.cumsum())[owner]
        moved = mass[s, u][owner] * out.probability[o]
        flow[o, u[owner]] += moved
        mass = np.zeros_like(mass)
        np.add.at(mass, (out.next_state[o], task.machine.next_state[u[owner], out.label[o]]), moved)
    return flow

"""Where an optimal policy goes."""

import numpy as np

from gym_nmrdp.arrays import Actions, Bools, Floats
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.planning import Solution
from gym_nmrdp.planning.settled import Settled
from gym_nmrdp.world import Outcomes

NEGLIGIBLE, TIE = 1e-7, 1e-12
FINISHED = -1


def optimal_flow(solution: Solution) -> Floats:
    """How often [outcomes, U] an optimal policy takes each outcome in each machine state, until it has finished.

    Of the optimal policies it is the one that finishes soonest on average. It has finished where no action matters, or
    where it can wait for the end with nothing more being paid and the machine at rest.
    """
    task, out = solution.task, solution.task.world.outcomes
    chosen = np.empty(solution.values[1:].shape, dtype=np.int16)
    _soonest(out, task.machine.tables, task.discount, solution.values, Settled(task).marks, chosen)
    flow, mass = np.zeros((len(out.label), task.machine.n_states)), np.zeros(chosen.shape[1:])
    mass[:, 0] = task.world.initial
    for actions in chosen:
        s, u = np.nonzero((mass > NEGLIGIBLE) & (actions != FINISHED))
        if not len(s):
            break
        pair = s * task.n_actions + actions[s, u]
        o, owner = task.world.outcomes_between(pair, pair)
        moved = mass[s, u][owner] * out.probability[o]
        flow[o, u[owner]] += moved
        mass = np.zeros_like(mass)
        np.add.at(mass, (out.next_state[o], task.machine.next_state[u[owner], out.label[o]]), moved)
    return flow


@kernel
def _soonest(
    outcomes: Outcomes, machine: MachineTables, discount: float, values: Floats, settled: Bools, chosen: Actions
) -> None:
    start, stop, probability, successor, label, base = outcomes
    H, S, U = chosen.shape
    A, left, later = len(start) // S, np.zeros((S, U)), np.zeros((S, U))
    for h in range(H - 1, -1, -1):
        left, later, factor = later, left, discount if h < H - 1 else 1.0
        for s, u in np.ndindex(S, U):
            least, choice = np.inf, FINISHED
            for a in range(0 if settled[s, u] else A):
                q, size, steps, busy = 0.0, 0.0, 0.0, False
                for o in range(start[s * A + a], stop[s * A + a]):
                    v, paid = machine.next_state[u, label[o]], base[o] + machine.reward[0, u, label[o]]
                    worth = probability[o] * (paid + factor * values[h + 1, successor[o], v])
                    q, size, steps = q + worth, size + abs(worth), steps + probability[o] * later[successor[o], v]
                    busy = busy or v != u or paid != 0
                steps += busy or steps > 0
                if q >= values[h, s, u] - TIE * size and steps < least:
                    least, choice = steps, a if steps else FINISHED
            left[s, u], chosen[h, s, u] = 0.0 if choice == FINISHED else least, choice

"""Backward induction on the product of a sparse world and a machine, for true and estimated models alike."""

import numpy as np

from gym_nmrdp.arrays import Actions, Floats
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes


def best_policy(
    outcomes: Outcomes, n_actions: int, machine: MachineTables, horizon: int, discount: float
) -> tuple[Policy, Floats]:
    """The optimal policy and its values [H + 1, S, U], in time H * U * (number of outcomes).

    Values are discounted from their own step on. The last row is `final`, which is paid with the step before it.
    """
    shape = len(outcomes.start) // n_actions, len(machine.next_state)
    values = np.empty((horizon + 1, *shape))
    values[horizon] = machine.final
    actions = np.empty((horizon, *shape), dtype=np.int16)
    _induct(outcomes, machine, discount, values, actions)
    return Policy.unchecked(actions, machine.next_state, n_actions), values


@kernel
def _induct(outcomes: Outcomes, machine: MachineTables, discount: float, values: Floats, actions: Actions) -> None:
    start, stop, probability, successor, label, base = outcomes
    next_state, reward = machine.next_state, machine.reward
    H, S, U = actions.shape
    A = len(start) // S
    by_pair = reward.shape[0] > 1
    for h in range(H - 1, -1, -1):
        later, factor = values[h + 1], discount if h < H - 1 else 1.0
        for s in range(S):
            for u in range(U):
                best, best_action, moves = -np.inf, 0, next_state[u]
                for a in range(A):
                    pair, q = np.uint64(s * A + a), 0.0  # unsigned: numba then skips its check for negatives
                    paid = reward[pair if by_pair else np.uint64(0), u]
                    for o in range(np.uint64(start[pair]), np.uint64(stop[pair])):
                        shown = np.uint64(label[o])
                        ahead = later[np.uint64(successor[o]), np.uint64(moves[shown])]
                        q += probability[o] * (base[o] + paid[shown] + factor * ahead)
                    if q > best:
                        best, best_action = q, a
                values[h, s, u] = best
                actions[h, s, u] = best_action

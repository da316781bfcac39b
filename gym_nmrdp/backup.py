"""Backward induction on the product of a sparse world and a machine, for true and estimated models alike."""

import numpy as np

from gym_nmrdp.arrays import Actions, Floats, Ints, kernel
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes


def best_policy(
    outcomes: Outcomes, n_actions: int, next_state: Ints, reward: Floats, final: Floats, horizon: int
) -> tuple[Policy, Floats]:
    """The optimal policy and its values [H + 1, S, U], in time H * U * (number of outcomes).

    `reward` is [1, U, L], or [S * A, U, L] if it also depends on the state and action.
    """
    shape = len(outcomes.start) // n_actions, len(next_state)
    values = np.empty((horizon + 1, *shape))
    values[horizon] = final
    actions = np.empty((horizon, *shape), dtype=np.int16)
    _induct(*outcomes, n_actions, next_state, reward, values, actions)
    return Policy.unchecked(actions, next_state, n_actions), values


@kernel
def _induct(
    start: Ints,
    stop: Ints,
    probability: Floats,
    successor: Ints,
    label: Ints,
    base: Floats,
    A: int,
    next_state: Ints,
    reward: Floats,
    values: Floats,
    actions: Actions,
) -> None:
    H, S, U = actions.shape
    by_pair = reward.shape[0] > 1
    for h in range(H - 1, -1, -1):
        later = values[h + 1]
        for s in range(S):
            for u in range(U):
                best, best_action, moves = -np.inf, 0, next_state[u]
                for a in range(A):
                    pair, q = np.uint64(s * A + a), 0.0  # unsigned: numba then skips its check for negatives
                    paid = reward[pair if by_pair else np.uint64(0), u]
                    for o in range(np.uint64(start[pair]), np.uint64(stop[pair])):
                        shown = np.uint64(label[o])
                        ahead = later[np.uint64(successor[o]), np.uint64(moves[shown])]
                        q += probability[o] * (base[o] + paid[shown] + ahead)
                    if q > best:
                        best, best_action = q, a
                values[h, s, u] = best
                actions[h, s, u] = best_action

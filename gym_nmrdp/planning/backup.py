"""Backward induction on the product of a sparse world and a machine, for true and estimated models alike."""

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes

Arrivals = tuple[NDArray[np.uint64], Ints]


def best_policy(
    outcomes: Outcomes, n_actions: int, machine: MachineTables, horizon: int, discount: float
) -> tuple[Policy, Floats]:
    """The optimal policy and its values [H + 1, S, U], in time H * U * (number of outcomes).

    Values are discounted from their own step on. The last row is `final`, which is paid with the step before it.
    """
    shape = len(outcomes.start) // n_actions, len(machine.next_state)
    arrivals = _arrivals(outcomes, shape[0])
    checks.fits_in_memory("the values by state and label reached, and machine state", len(arrivals[1]), shape[1])
    values = np.empty((horizon + 1, *shape))
    values[horizon] = machine.final
    actions = np.empty((horizon, *shape), dtype=np.int16)
    _induct(outcomes, arrivals, machine, discount, values, actions)
    return Policy.unchecked(actions, machine.next_state, n_actions), values


@kernel
def _induct(
    outcomes: Outcomes, arrivals: Arrivals, machine: MachineTables, discount: float, values: Floats, actions: Actions
) -> None:
    """The machine's state runs innermost, over rows that lie side by side, so that vector instructions apply."""
    start, stop, probability, successor, label, base = outcomes
    moves, reward = machine.next_state.T.copy(), machine.reward.transpose(0, 2, 1).copy()
    H, S, U = actions.shape
    A, (arrival, examples) = len(start) // S, arrivals
    ahead, q = np.empty((len(examples), U)), np.empty(U)
    for h in range(H - 1, -1, -1):
        factor = discount if h < H - 1 else 1.0
        for row, example in enumerate(examples):  # unsigned: numba then skips its check for negatives
            reached, shown = np.uint64(successor[example]), np.uint64(label[example])
            for u in range(U):
                ahead[row, u] = factor * values[h + 1, reached, np.uint64(moves[shown, u])]
        for s in range(S):
            for a in range(A):
                pair = np.uint64(s * A + a)
                payer = pair if len(reward) > 1 else np.uint64(0)
                for u in range(U):
                    q[u] = 0.0
                for o in range(np.uint64(start[pair]), np.uint64(stop[pair])):
                    chance, paid, shown, later = probability[o], base[o], np.uint64(label[o]), arrival[o]
                    for u in range(U):
                        q[u] += chance * (paid + reward[payer, shown, u] + ahead[later, u])
                for u in range(U):
                    better = (a == 0) | (q[u] > values[h, s, u])
                    values[h, s, u] = q[u] if better else values[h, s, u]
                    actions[h, s, u] = a if better else actions[h, s, u]


@kernel
def _arrivals(outcomes: Outcomes, n_states: int) -> Arrivals:
    """Outcomes with the same successor and label have the same future. Each one's group, and an outcome of each."""
    start, stop, _, successor, label, _ = outcomes
    arrival, examples = np.empty(len(label), np.uint64), np.empty(len(label), np.int64)
    latest, before, count = np.full(n_states, -1), np.empty(len(label), np.int64), 0  # a chain for each successor
    for pair in range(len(start)):
        for o in range(start[pair], stop[pair]):
            group = latest[successor[o]]
            while group >= 0 and label[examples[group]] != label[o]:
                group = before[group]
            if group < 0:
                examples[count], before[count], latest[successor[o]] = o, latest[successor[o]], count
                group, count = count, count + 1
            arrival[o] = group
    return arrival, examples[:count].copy()

"""Where an episode is as good as over: no action can change what is still to be paid."""

from typing import Any

import numpy as np

from gym_nmrdp.arrays import Bools, Floats
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Outcomes


class Settled:
    """`marks` [S, U] is true where every later step pays one constant, and every ending the same `final`."""

    def __init__(self, task: NMRDP) -> None:
        self._horizon, self._discount = task.horizon, task.discount
        self.marks, self._constant, self._final = _settle(task.world.outcomes, task.machine.tables, task.n_states)

    def payment(self, state: Any, machine_state: Any, time: Any, limit: float = np.inf) -> Any:
        """What to add to the reward of the step that ended here, so that the return is that of playing on.

        `time` steps have been taken, and a time limit would have cut the episode after `limit`.
        """
        left, discount = min(self._horizon, limit) - time, self._discount
        steps = left if discount == 1 else discount * np.expm1(left * np.log(discount)) / np.expm1(np.log(discount))
        final = self._final[state, machine_state] * (limit >= self._horizon)
        return steps * self._constant[state, machine_state] + discount**left * final


@kernel
def _settle(outcomes: Outcomes, machine: MachineTables, S: int) -> tuple[Bools, Floats, Floats]:
    """Each point takes its first outcome's pay. It is struck out if some outcome, or what that leads to, differs."""
    start, stop, _, successor, label, base = outcomes
    next_state, reward, finals = machine
    U, A = len(next_state), len(start) // S
    marks, constant, final = np.ones((S, U), np.bool_), np.empty((S, U)), np.empty((S, U))
    for s, u in np.ndindex(S, U):
        o = start[s * A]
        constant[s, u], final[s, u] = base[o] + reward[0, u, label[o]], finals[next_state[u, label[o]]]
    changed, forwards = True, True
    while changed:
        changed, forwards = False, not forwards
        for i, u in np.ndindex(S, U):
            s = i if forwards else S - 1 - i
            for o in range(start[s * A], stop[s * A + A - 1] if marks[s, u] else 0):
                t, v = successor[o], next_state[u, label[o]]
                same_pay = base[o] + reward[0, u, label[o]] == constant[s, u] == constant[t, v]
                if not (marks[t, v] and same_pay and finals[v] == final[s, u] == final[t, v]):
                    marks[s, u], changed = False, True
    return marks, constant, final

"""The exact optimum of a task."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gym_nmrdp.arrays import Floats, Immutable, Ints, frozen
from gym_nmrdp.checks import InputError
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.planning.backup import best_policy
from gym_nmrdp.policy import Policy
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Outcomes

ROUNDING = 1e-9  # as a share of the largest return that the rewards allow


@dataclass(frozen=True, eq=False)
class Solution(Immutable):
    """V* averaged over the start, a policy that attains it, and V* by step and product state [H + 1, S, U]."""

    task: NMRDP
    value: float
    policy: Policy
    values: Floats

    def gaps(self, steps: Ints, states: Ints, machine_states: Ints, actions: Ints) -> Floats:
        """V* - Q* of N decisions, discounted to step 0. An episode's sum is unbiased for its regret."""
        task = self.task
        pairs = states * task.n_actions + actions
        q = _action_values(
            task.world.outcomes, task.machine.tables, task.discount, self.values, steps, pairs, machine_states
        )
        gaps = self.values[steps, states, machine_states] - q
        self.checked_regret(float(gaps.min(initial=0.0)))
        return np.asarray(np.maximum(gaps, 0.0) * task.discount**steps)

    def checked_regret(self, regret: float) -> float:
        """Rounding below zero becomes zero. More than that would be a wrong figure, and is an error."""
        if not regret >= -self._rounding:
            raise InputError(
                f"the regret came out as {regret:.6g}, but no policy beats the optimum. Either the task's arrays were "
                "changed after it was made, or the policy's probabilities do not sum to 1"
            )
        return max(regret, 0.0)

    @cached_property
    def _rounding(self) -> float:
        return ROUNDING * self.task.horizon * max(map(abs, self.task.reward_range))


def solve(task: NMRDP) -> Solution:
    """The best of all history-dependent policies: the state and the machine's state are a sufficient statistic."""
    world = task.world
    policy, values = best_policy(world.outcomes, world.n_actions, task.machine.tables, task.horizon, task.discount)
    return Solution(task, float(world.initial @ values[0, :, 0]), policy, frozen(values))


@kernel
def _action_values(
    outcomes: Outcomes,
    machine: MachineTables,
    discount: float,
    values: Floats,
    steps: Ints,
    pairs: Ints,
    machine_states: Ints,
) -> Floats:
    start, stop, probability, successor, label, base = outcomes
    q = np.zeros(len(steps))
    for i in range(len(steps)):
        u, factor = machine_states[i], discount if steps[i] + 2 < len(values) else 1.0
        for o in range(start[pairs[i]], stop[pairs[i]]):
            later = values[steps[i] + 1, successor[o], machine.next_state[u, label[o]]]
            q[i] += probability[o] * (base[o] + machine.reward[0, u, label[o]] + factor * later)
    return q

"""The exact optimum of a task."""

import warnings
from dataclasses import dataclass

import numpy as np

from gym_nmrdp.arrays import Floats, Ints, frozen, kernel
from gym_nmrdp.backup import best_policy
from gym_nmrdp.checks import TaskWarning
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.policy import Policy
from gym_nmrdp.task import NMRDP


@dataclass(frozen=True, eq=False)
class Solution:
    """V* averaged over the start, a policy that attains it, and V* by step and product state [H + 1, S, U]."""

    task: NMRDP
    value: float
    policy: Policy
    values: Floats

    def gaps(self, steps: Ints, states: Ints, machine_states: Ints, actions: Ints) -> Floats:
        """V* - Q* of N decisions. Summed over an episode, its mean is the regret of whoever acted."""
        task = self.task
        pairs = states * task.n_actions + actions
        machine = task.machine.next_state, task.machine.reward
        q = _action_values(*task.world.outcomes, *machine, self.values, steps, pairs, machine_states)
        return np.maximum(self.values[steps, states, machine_states] - q, 0.0)


def solve(task: NMRDP) -> Solution:
    """The best of all history-dependent policies: the state and the machine's state are a sufficient statistic."""
    world, machine = task.world, task.machine
    policy, values = best_policy(
        world.outcomes, world.n_actions, machine.next_state, machine.reward[None], machine.final, task.horizon
    )
    return Solution(task, float(world.initial @ values[0, :, 0]), policy, frozen(values))


def warn_if_never_paid(task: NMRDP, name: object) -> NMRDP:
    """Warn if no policy can collect any of the machine's positive rewards, or of its costs if it has only those."""
    machine, base = task.machine, task.world.outcomes.reward
    sign = 1 if max(machine.reward.max(), machine.final.max()) > 0 else -1
    wanted = RewardMachine(machine.next_state, sign * machine.reward > 0, sign * machine.final > 0)
    if base.any() and not wanted.reward.any() and not wanted.final.any():
        return task
    if solve(NMRDP.from_world(task.world.without_rewards(), wanted, task.horizon)).value == 0:
        message = f"{name}: no policy can ever be paid by the machine within {task.horizon} steps"
        warnings.warn(message, TaskWarning, stacklevel=3)
    return task


@kernel
def _action_values(
    start: Ints,
    stop: Ints,
    probability: Floats,
    successor: Ints,
    label: Ints,
    base: Floats,
    next_state: Ints,
    reward: Floats,
    values: Floats,
    steps: Ints,
    pairs: Ints,
    machine_states: Ints,
) -> Floats:
    q = np.zeros(len(steps))
    for i in range(len(steps)):
        u = machine_states[i]
        for o in range(start[pairs[i]], stop[pairs[i]]):
            later = values[steps[i] + 1, successor[o], next_state[u, label[o]]]
            q[i] += probability[o] * (base[o] + reward[u, label[o]] + later)
    return q

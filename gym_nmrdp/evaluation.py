"""The exact value of a finite-memory policy."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints, kernel
from gym_nmrdp.policy import Policy
from gym_nmrdp.task import NMRDP


def check_policy(task: NMRDP, policy: object) -> None:
    if not isinstance(policy, Policy):
        raise checks.InputError(f"expected a Policy, not {type(policy).__name__}")
    H, S, _, A = policy.shape
    found = H, S, A, policy.memory.shape[1]
    wanted = task.horizon, task.n_states, task.n_actions, task.n_labels
    if found != wanted:
        raise checks.InputError(
            f"the policy is for (horizon, states, actions, labels) = {found}, but the task has {wanted}"
        )


def evaluate(task: NMRDP, policy: Policy) -> float:
    """The expected return, by carrying the distribution of (state, machine state, memory) forward."""
    check_policy(task, policy)
    world, machine = task.world, task.machine
    sizes = world.n_states, machine.n_states, policy.shape[2]
    checks.fits_in_memory("the states, machine states and memory states", *sizes, itemsize=32)
    arrays = machine.next_state, machine.reward, machine.final, *policy.tables
    return float(_expected_return(*world.outcomes, world.initial, task.horizon, world.n_actions, *arrays))


@kernel
def _expected_return(
    start: Ints,
    stop: Ints,
    probability: Floats,
    successor: Ints,
    label: Ints,
    base: Floats,
    initial: Floats,
    H: int,
    A: int,
    next_state: Ints,
    reward: Floats,
    final: Floats,
    actions: Actions,
    chances: Floats,
    memory: Ints,
) -> float:
    S, U, M = len(initial), len(next_state), len(memory)
    deterministic = actions.size > 0
    # Only triples with mass are listed: most pairs of machine state and memory never occur together.
    mass, next_mass = np.zeros((S, U, M)), np.zeros((S, U, M))
    live, next_live = np.empty((S * U * M, 3), np.int32), np.empty((S * U * M, 3), np.int32)
    count = 0
    for s in range(S):
        if initial[s] > 0:
            mass[s, 0, 0] = initial[s]
            live[count, 0], live[count, 1], live[count, 2] = s, 0, 0
            count += 1
    total = 0.0
    for h in range(H):
        next_count = 0
        for i in range(count):
            s, u, m = live[i, 0], live[i, 1], live[i, 2]
            here = mass[s, u, m]
            mass[s, u, m] = 0.0
            first = int(actions[h, s, m]) if deterministic else 0
            for a in range(first, first + 1 if deterministic else A):
                weight = here if deterministic else here * chances[h, s, m, a]
                for o in range(start[s * A + a], stop[s * A + a]):
                    flow = weight * probability[o]
                    if flow > 0:
                        total += flow * (base[o] + reward[u, label[o]])
                        t, v, n = successor[o], next_state[u, label[o]], memory[m, label[o]]
                        if next_mass[t, v, n] == 0:
                            next_live[next_count, 0], next_live[next_count, 1] = t, v
                            next_live[next_count, 2] = n
                            next_count += 1
                        next_mass[t, v, n] += flow
        mass, next_mass, live, next_live, count = next_mass, mass, next_live, live, next_count
    for i in range(count):
        total += mass[live[i, 0], live[i, 1], live[i, 2]] * final[live[i, 1]]
    return total

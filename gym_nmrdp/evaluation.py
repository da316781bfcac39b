"""The exact value of a finite-memory policy."""

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints, kernel
from gym_nmrdp.policy import Policy, check_policy_fits
from gym_nmrdp.task import NMRDP


def check_policy(task: NMRDP, policy: object) -> None:
    check_policy_fits(policy, task.horizon, task.n_states, task.n_actions, task.n_labels)


def evaluate(task: NMRDP, policy: Policy) -> float:
    """The expected return, by carrying the distribution of (state, machine state, memory) forward."""
    check_policy(task, policy)
    world, machine = task.world, task.machine
    sizes = world.n_states, machine.n_states, policy.shape[2]
    checks.fits_in_memory("the states, machine states and memory states", *sizes, itemsize=16)
    arrays = machine.next_state, machine.reward, machine.final, *policy.tables
    return float(_expected_return(*world.outcomes, world.initial, task.horizon, world.n_actions, *arrays))


@kernel
def _joint_states(next_state: Ints, memory: Ints) -> tuple[Ints, Ints, NDArray[np.uint32]]:
    """The pairs of machine state and memory that some word reaches, usually few, and the moves between them."""
    (U, L), M = next_state.shape, len(memory)
    number, count = np.full((U, M), -1), 1
    machine_state, memory_state = np.empty(U * M, np.int64), np.empty(U * M, np.int64)
    number[0, 0] = machine_state[0] = memory_state[0] = j = 0
    while j < count:
        for label in range(L):
            u, m = next_state[machine_state[j], label], memory[memory_state[j], label]
            if number[u, m] < 0:
                number[u, m], machine_state[count], memory_state[count] = count, u, m
                count += 1
        j += 1
    moves = np.empty((count, L), np.uint32)
    for j, label in np.ndindex(count, L):
        moves[j, label] = number[next_state[machine_state[j], label], memory[memory_state[j], label]]
    return machine_state[:count], memory_state[:count], moves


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
    S, deterministic = len(initial), actions.size > 0
    machine_state, memory_state, joint_next = _joint_states(next_state, memory)
    mass, later = np.zeros((len(machine_state), S)), np.zeros((len(machine_state), S))
    mass[0] = initial
    total = 0.0
    for h in range(H):
        for j in range(len(mass)):
            paid, moves, m = reward[machine_state[j]], joint_next[j], np.uint64(memory_state[j])
            for s in range(S):
                here = mass[j, s]
                if here == 0:
                    continue
                mass[j, s] = 0.0
                first = int(actions[h, s, m]) if deterministic else 0
                for a in range(first, first + 1 if deterministic else A):
                    weight = here if deterministic else here * chances[h, s, m, a]
                    pair, gain = np.uint64(s * A + a), 0.0  # unsigned: numba then skips its check for negatives
                    for o in range(np.uint64(start[pair]), np.uint64(stop[pair])):
                        flow, shown = weight * probability[o], np.uint64(label[o])
                        gain += flow * (base[o] + paid[shown])
                        later[moves[shown], np.uint64(successor[o])] += flow
                    total += gain
        mass, later = later, mass
    for j in range(len(mass)):
        total += mass[j].sum() * final[machine_state[j]]
    return total

"""The exact value of a finite-memory policy."""

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import inner_kernel, kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy, PolicyTables, check_policy_fits
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Outcomes

ROUNDING = 2.0**-53

Joint = tuple[Ints, Ints, NDArray[np.uint32]]


def check_policy(task: NMRDP, policy: object) -> None:
    check_policy_fits(policy, task.horizon, task.n_states, task.n_actions, task.n_labels)


def evaluate(task: NMRDP, policy: Policy) -> float:
    """The expected return, by carrying the distribution of (state, machine state, memory) forward."""
    check_policy(task, policy)
    world, machine = task.world, task.machine.tables
    most = checks.MAX_TABLE_BYTES // max(16 * world.n_states, 4 * task.n_labels)
    joint = _joint_states(machine.next_state, policy.memory, world.shown_labels, task.horizon, most)
    if len(joint[0]) > most:
        raise checks.InputError(
            f"too large for memory: the machine and the policy's memory can be in over {most:,} pairs of states, for "
            f"each of {world.n_states:,} states, and the limit for one table is {checks.MAX_TABLE_BYTES // 2**30} GiB"
        )
    masses = np.zeros((2, len(joint[0]), world.n_states))
    masses[0, 0] = world.initial
    return float(_expected_return(world.outcomes, masses, machine, policy.stored, joint, task.horizon, task.discount))


def uniform_value(task: NMRDP) -> float:
    return evaluate(task, Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels))


def _joint_states(next_state: Ints, memory: Ints, labels: Ints, H: int, most: int) -> Joint:
    """The pairs of machine state and memory that H of these labels reach, usually few, and the moves between them.

    The search stops once it has found more than `most`.
    """
    every, room = len(next_state) * len(memory), 1024
    while True:
        room = min(room, every, most) + len(labels)
        found, moves = np.zeros((3, room), np.int64), np.zeros((room, memory.shape[1]), np.uint32)
        count, left = _explore(next_state, memory, labels, H, np.zeros(room, np.int64), found, moves)
        if count <= room - len(labels) or count > most:
            return found[0, :count], found[1, :count], moves[:left]
        room *= 8


@kernel
def _explore(
    next_state: Ints, memory: Ints, labels: Ints, H: int, buckets: Ints, found: Ints, moves: NDArray[np.uint32]
) -> tuple[int, int]:
    """Breadth first, while there is room. Returns how many pairs it has found, and how many of them it has left.
    A column of `found` is a machine state, a memory, and 1 + the pair before it in its hash bucket."""
    j, count, depth, deeper_from = 0, 1, 0, 1
    buckets[0] = 1
    while j < count <= len(moves) - len(labels):
        if j == deeper_from:
            depth, deeper_from = depth + 1, count
        if depth == H:
            break
        for label in labels:
            u, m = next_state[found[0, j], label], memory[found[1, j], label]
            bucket = (u * 1_000_003 + m) % len(buckets)
            at = buckets[bucket] - 1
            while at >= 0 and (found[0, at] != u or found[1, at] != m):
                at = found[2, at] - 1
            if at < 0:
                at, count = count, count + 1
                found[0, at], found[1, at], found[2, at], buckets[bucket] = u, m, buckets[bucket], count
            moves[j, label] = at
        j += 1
    return count, j


@inner_kernel
def _largest(values: Floats) -> float:
    largest = 0.0
    for value in values.flat:
        largest = max(largest, value, -value)
    return largest


@kernel
def _expected_return(
    outcomes: Outcomes,
    masses: Floats,
    machine: MachineTables,
    policy: PolicyTables,
    joint: Joint,
    H: int,
    discount: float,
) -> float:
    start, stop, probability, successor, label, base = outcomes
    actions, chances, reward, final = policy.actions, policy.chances, machine.reward[0], machine.final
    machine_state, memory_state, joint_next = joint
    S, deterministic = masses.shape[2], actions.size > 0
    A = len(start) // S
    mass, later, total, scale = masses[0], masses[1], 0.0, 1.0
    most = H * (_largest(base) + _largest(reward) + _largest(final)) if discount < 1 else np.inf
    for h in range(H):
        scale *= discount if h else 1.0
        if scale * most < ROUNDING * abs(total):  # the steps that are left cannot change the sum
            return total
        t = h if len(chances) > 1 else 0
        for j in range(len(joint_next)):
            paid, moves, m = reward[machine_state[j]], joint_next[j], np.uint64(memory_state[j])
            for s in range(S):
                here = mass[j, s]
                if here == 0:
                    continue
                mass[j, s] = 0.0
                first = int(actions[h, s, m]) if deterministic else 0
                for a in range(first, first + 1 if deterministic else A):
                    weight = here if deterministic else here * chances[t, s, m, a]
                    pair, gain = np.uint64(s * A + a), 0.0  # unsigned: numba then skips its check for negatives
                    for o in range(np.uint64(start[pair]), np.uint64(stop[pair])):
                        flow, shown = weight * probability[o], np.uint64(label[o])
                        gain += flow * (base[o] + paid[shown])
                        later[moves[shown], np.uint64(successor[o])] += flow
                    total += scale * gain
        mass, later = later, mass
    for j in range(len(mass)):
        for s in range(S):
            total += scale * mass[j, s] * final[machine_state[j]]
    return total

"""The exact value of a finite-memory policy."""

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints, kernel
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
    return float(
        _expected_return(world.outcomes, world.initial, machine, policy.stored, joint, task.horizon, task.discount)
    )


def uniform_value(task: NMRDP) -> float:
    return evaluate(task, Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels))


@kernel
def _joint_states(next_state: Ints, memory: Ints, labels: Ints, H: int, most: int) -> Joint:
    """The pairs of machine state and memory that H of these labels reach, usually few, and the moves between them.

    The search stops once it has found more than `most`.
    """
    M, L = memory.shape
    number, pairs, moves = {0: 0}, [0], [0][:0]
    j, depth, deeper_from = 0, 0, 1
    while j < len(pairs) <= most:
        if j == deeper_from:
            depth, deeper_from = depth + 1, len(pairs)
        if depth == H:
            break
        u, m = divmod(pairs[j], M)
        for label in labels:
            pair = next_state[u, label] * M + memory[m, label]
            if pair not in number:
                number[pair] = len(pairs)
                pairs.append(pair)
            moves.append(number[pair])
        j += 1
    table, found = np.zeros((j, L), np.uint32), np.array(pairs)
    for i in range(len(moves)):
        table[i // len(labels), labels[i % len(labels)]] = moves[i]
    return found // M, found % M, table


@kernel
def _expected_return(
    outcomes: Outcomes,
    initial: Floats,
    machine: MachineTables,
    policy: PolicyTables,
    joint: Joint,
    H: int,
    discount: float,
) -> float:
    start, stop, probability, successor, label, base = outcomes
    actions, chances, reward, final = policy.actions, policy.chances, machine.reward[0], machine.final
    machine_state, memory_state, joint_next = joint
    S, deterministic = len(initial), actions.size > 0
    A = len(start) // S
    mass, later = np.zeros((len(machine_state), S)), np.zeros((len(machine_state), S))
    mass[0] = initial
    total, scale = 0.0, 1.0
    most = H * (np.abs(base).max() + np.abs(reward).max() + np.abs(final).max())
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
        total += scale * mass[j].sum() * final[machine_state[j]]
    return total

"""Changes to a transition table. Reachable states are numbered breadth first,
so that equal machines have equal tables."""

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel

DRAWS = 6  # uniform numbers for one change

MOVES = 15  # the search makes the first two, and `changed` the others
GOAL, JOIN, REDIRECT, LOOP, SWAP, MERGE, FOLD = range(7)
COLUMN, RESTART, SPLIT, BEFORE, AFTER, DELAY, COMMUTE, INHERIT = range(7, MOVES)


@kernel
def changed(next_state: Ints, move: int, draws: Floats) -> Ints:
    U, L = next_state.shape
    table, new, start = np.empty((U + 1, L), np.int64), U, 0
    for s, each in np.ndindex(U + 1, L):
        table[s, each] = next_state[s, each] if s < U else s
    u, label, other, elsewhere = int(draws[0] * U), int(draws[1] * L), int(draws[2] * L), int(draws[3] * U)
    either = draws[4] < 0.5
    if move in (LOOP, SWAP, MERGE, FOLD, DELAY, COMMUTE, INHERIT) or (move in (BEFORE, AFTER) and draws[5] < 0.5):
        label = _leaving(table, u, draws[1], -1)
    target = table[u, label]

    if move == REDIRECT:
        table[u, label] = int(draws[3] * (U + 1))
    elif move == LOOP:
        table[u, label] = u
    elif move == SWAP:
        table[u, label], table[u, other] = table[u, other], target
    elif move == MERGE:
        into = target if either else elsewhere
        start = into if u == 0 else 0
        for s in range(U):
            _replace(table[s], u, into)
    elif move == FOLD:
        _fold(table, u, target if either else elsewhere)
    elif move == COLUMN:  # a hazard or a reset, or a label that does nothing
        into = int(draws[3] * (U + 2))
        for s in range(U):
            if either or table[s].min() != s or table[s].max() != s:
                table[s, label] = into if into <= U else s
    elif move == RESTART:  # start elsewhere, or in a new state that waits for a label
        start, table[new, label] = new if either else u, 0
    elif move == SPLIT:  # the edge gets its own copy of its target, and one edge of either then changes
        _copy(table, target, new, new if draws[5] < 0.5 else target)
        table[u, label], table[new if either else target, other] = new, int(draws[3] * (U + 1))
    elif move == BEFORE:  # the edge now needs another label first
        _copy(table, u, new, new)
        table[new, label], table[u, label] = target, u
        table[u, other] = new
    elif move == AFTER:  # its target now needs another label next
        if either:
            _copy(table, u, new, new)
        table[u, label], table[new, label] = new, new
        table[new, other] = target
    elif move == DELAY:  # a timer gets one step longer
        _copy(table, u, new, u)
        _replace(table[u], target, new)
    elif move == COMMUTE:  # two labels lead to the same state in either order
        other = _leaving(table, u if draws[5] < 0.5 else target, draws[2], label)
        aside = table[u, other]
        if aside == u:
            _copy(table, u, new, new)
            table[u, other], table[new, label] = new, table[target, other]
        elif table[target, other] == target and table[aside, label] == aside:
            _copy(table, target, new, new)
            table[target, other], table[aside, label] = new, new
        elif either:
            table[target, other] = table[aside, label]
        else:
            _fold(table, table[target, other], table[aside, label])
    elif move == INHERIT:  # a label does in one state what it does in a neighbour
        source, heir = (u, target) if either else (target, u)
        other = _leaving(table, source, draws[2], label)
        table[heir, other] = table[source, other] if draws[5] < 0.5 else table[table[source, other], label]
    return renumbered(table, start)


@kernel
def _leaving(table: Ints, u: int, draw: float, but: int) -> int:
    """A label, other than `but`, that leaves this state, if there is one."""
    labels = [label for label in range(table.shape[1]) if table[u, label] != u and label != but]
    return labels[int(draw * len(labels))] if labels else int(draw * table.shape[1])


@kernel
def goal(n_labels: int, draws: Floats) -> Ints:
    """A machine that waits for two or three labels in turn, and then starts over or waits for the last again."""
    U = 2 + int(draws[4] * 2)
    table = np.empty((U, n_labels), np.int64)
    for u, label in np.ndindex(U, n_labels):
        table[u, label] = u + 1 if label == int(draws[u] * n_labels) else u
    _replace(table[U - 1], U, 0 if draws[5] < 0.5 else U - 1)
    return table


@kernel
def folded(next_state: Ints, one: int, other: int) -> Ints:
    table = next_state.copy()
    _fold(table, one, other)
    return renumbered(table, 0)


@kernel
def _fold(table: Ints, one: int, other: int) -> None:
    """Merge two states, and with them the successors that then must agree."""
    root, pending = np.arange(len(table)), [(one, other)]
    while pending:
        one, other = pending.pop()
        low, high = min(root[one], root[other]), max(root[one], root[other])
        if low != high:
            _replace(root, high, low)
            for label in range(table.shape[1]):
                pending.append((table[low, label], table[high, label]))
    for s, label in np.ndindex(table.shape):
        table[s, label] = root[table[s, label]]


@kernel
def _replace(row: Ints, old: int, new: int) -> None:
    for label in range(len(row)):
        if row[label] == old:
            row[label] = new


@kernel
def _copy(table: Ints, source: int, copy: int, loops_to: int) -> None:
    for label in range(table.shape[1]):
        table[copy, label] = loops_to if table[source, label] == source else table[source, label]


@kernel
def renumbered(table: Ints, start: int) -> Ints:
    number, order, result = np.full(len(table), -1), np.empty(len(table), np.int64), np.empty_like(table)
    number[start], order[0], count, u = 0, start, 1, 0
    while u < count:
        for label in range(table.shape[1]):
            target = table[order[u], label]
            if number[target] < 0:
                number[target], order[count] = count, target
                count += 1
            result[u, label] = number[target]
        u += 1
    return result[:count]

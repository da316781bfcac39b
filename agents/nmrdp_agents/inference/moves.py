"""The space of transition tables: small changes to one, and the prior over them."""

import math

import numpy as np

from gym_nmrdp.arrays import Floats, Ints, kernel

DRAWS = 8  # uniform numbers for one proposal

REDIRECT, LOOP, SWAP, MERGE, RESTART, COLUMN, ROW, SPLIT, BEFORE, AFTER, SINK, DELAY = range(12)
_SHARES = np.cumsum([0.27, 0.08, 0.06, 0.07, 0.04, 0.05, 0.04, 0.12, 0.11, 0.09, 0.03, 0.04])
SECOND_CHANGE = 0.3

STATE_NATS, TIMER_NATS, REPEAT_NATS = 2.0, 1.5, 1.0


@kernel
def description_length(next_state: Ints) -> float:
    """Minus the log prior, up to a constant. Each state has a default target, cheapest if it is the state itself,
    and pays for each exception. An exception that an earlier state also makes, such as a hazard, is cheap."""
    U, L = next_state.shape
    nats, made = STATE_NATS * U, np.zeros((L, U), np.bool_)
    for u in range(U):
        cheapest, default = np.inf, u
        for candidate in range(-1, L):
            target = u if candidate < 0 else next_state[u, candidate]
            cost = 0.0 if target == u else TIMER_NATS + math.log(U)
            for label in range(L):
                if next_state[u, label] != target:
                    cost += REPEAT_NATS if made[label, next_state[u, label]] else math.log(U * L)
            if cost < cheapest:
                cheapest, default = cost, target
        nats += cheapest
        for label in range(L):
            made[label, next_state[u, label]] |= next_state[u, label] != default
    return float(nats)


@kernel
def propose(next_state: Ints, draws: Floats, max_states: int) -> Ints:
    """A neighbour, with its reachable states numbered breadth first, so that equal machines have equal tables."""
    U, L = next_state.shape
    table, new, start = np.empty((U + 1, L), np.int64), U, 0
    for s, each in np.ndindex(U + 1, L):
        table[s, each] = next_state[s, each] if s < U else new
    states = min(U + 1, max_states)  # with the new one, if there is room
    move = np.searchsorted(_SHARES, draws[0] * _SHARES[-1 if max_states > U else ROW])
    u, label, other = int(draws[1] * U), int(draws[2] * L), int(draws[3] * L)
    if move in (LOOP, SWAP, BEFORE, AFTER, DELAY) and draws[5] < 0.85:  # these want an edge that leaves its state
        for _ in range(L):
            label = label if table[u, label] != u else (label + 1) % L
    target = table[u, label]

    if move == REDIRECT:
        table[u, label] = int(draws[4] * U)
    elif move == LOOP:
        table[u, label] = u
    elif move == SWAP:
        table[u, label], table[u, other] = table[u, other], target
    elif move == MERGE:
        into = target if draws[5] < 0.5 else int(draws[4] * U)
        start = into if u == 0 else 0
        for s in range(U):
            _replace(table[s], u, into)
    elif move == RESTART:  # start elsewhere, or in a new state that waits for a label
        start = new if draws[4] < 0.5 and states > U else u
        table[new, label] = 0
    elif move == COLUMN:  # a hazard or a reset, or a label that does nothing
        into = int(draws[4] * (states + 1))
        for s in range(U):
            if draws[5] < 0.5 or table[s].min() != s or table[s].max() != s:
                table[s, label] = into if into < states else s
    elif move == ROW:
        _replace(table[u], target, int(draws[4] * U))
    elif move == SPLIT:  # the edge gets its own copy of its target
        _copy(table, target, new, new if draws[4] < 0.7 else target)
        table[u, label] = new
    elif move == BEFORE:  # the edge now needs another label first
        _copy(table, u, new, new)
        table[new, label], table[u, label] = target, u
        table[u, other] = new
    elif move == AFTER:  # its target now needs another label next
        if draws[4] < 0.5:
            _copy(table, u, new, new)
        table[u, label], table[new, label] = new, new
        table[new, other] = target
    elif move == SINK:
        table[u, label] = new
    elif move == DELAY:  # a timer gets one step longer
        _copy(table, u, new, u)
        _replace(table[u], target, new)

    if draws[6] < (2 if move == SPLIT else 1) * SECOND_CHANGE:
        pool = states if move >= SPLIT else U
        s, each = divmod(int(draws[7] * pool * L), L)
        table[new if move == SPLIT and draws[5] < 0.5 else s, each] = int(draws[6] * 1e6) % pool
    return _renumbered(table, start)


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
def _renumbered(table: Ints, start: int) -> Ints:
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

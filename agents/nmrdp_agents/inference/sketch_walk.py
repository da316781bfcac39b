"""The compiled steps of a `sketch`.

A machine is one flat array of edges, a row of them for each state, and a state is named by its first edge. An edge is
one integer: its reward in whole units, times PAY, plus its target. Letter 0 pads words, and always loops.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import borrowing_kernel, inline_kernel, kernel

HOPELESS_NATS = 2.0  # a change that has lost so much more than it may is given up before the other words are read
PAY_BITS, UNITS = 20, 400  # UNITS is the size of a large reward
PAY, TARGET = 2**PAY_BITS, 2**PAY_BITS - 1

DRAWS = 8  # uniform numbers for one step
REDIRECT, LOOP, SWAP, MERGE, COLUMN, INHERIT, DEFER, REPAY, SPLIT, BEFORE, AFTER, COMMUTE, MOVES = range(13)
MIX = np.array([*range(MOVES), REDIRECT, REDIRECT, LOOP, SPLIT, REPAY, AFTER])

PLACE_OF_BIT = np.zeros(37, np.int64)  # the first 32 powers of two differ modulo 37
PLACE_OF_BIT[2 ** np.arange(32) % 37] = np.arange(32)

Bits = NDArray[np.uint32]  # one for each reading
Draws = NDArray[np.float32]
Sums = tuple[float, float, float]  # of the totals, their squares, and their products with the scores


class Words(NamedTuple):
    """`letters` [N, sides, T] holds each reading's word, after the one it subtracts if any has one."""

    letters: NDArray[np.uint16]
    lengths: Ints
    weight: Floats
    weighted_scores: Floats


class Scoring(NamedTuple):
    """The scores' number and sum of squares, and the least squared error that counts. A machine costs `evidence`
    times the log of its squared error, and the step's price for each edge that is not a loop."""

    scores: float
    squares: float
    least: float
    evidence: float
    prices: Floats


class _Room(NamedTuple):
    """`trial` is the changed machine, `users` the readings that use each edge, and `totals` theirs. Those that a
    change touches are set in `among` and listed in `chosen`, and their new totals are `fresh`."""

    trial: Ints
    states: Ints
    users: Bits
    totals: Floats
    among: Bits
    chosen: Ints
    fresh: Floats


@kernel
def walk(edges: Ints, n_states: int, words: Words, scoring: Scoring, draws: Draws) -> None:
    """Steps that change `edges` in place, one for each row of `draws`."""
    N = len(words.weight)
    users, among = np.zeros((len(edges), N // 32 + 1), np.uint32), np.zeros(N // 32 + 1, np.uint32)
    chosen = np.minimum(np.arange(N + 3), N - 1)
    room = _Room(edges.copy(), np.zeros(n_states, np.int64), users, np.zeros(N), among, chosen, np.zeros(N + 3))
    _steps(edges, words, scoring, draws, room)


@borrowing_kernel
def _steps(edges: Ints, words: Words, scoring: Scoring, draws: Draws, room: _Room) -> None:
    trial, states, N, width = room.trial, room.states, len(room.totals), len(edges) // len(room.states)
    sums = _reread(edges, words, room, 0, N, (0.0, 0.0, 0.0))
    _keep(edges, words, room, N)
    misfit, reached = _misfit(sums, scoring), _tidy(edges, width, states, trial)
    for step in range(len(draws)):
        _change(edges, trial, width, states, reached, draws, step)
        changed, dearer, touched = _compare(edges, room, width, min(reached + 1, len(states)))
        if not changed:
            continue
        allowed = misfit - math.log(1 - draws[step, DRAWS - 1]) - scoring.prices[step] * dearer
        new_sums, new_misfit, done = sums, misfit, 0
        while done < touched and new_misfit < max(allowed, misfit) + HOPELESS_NATS:
            stop = min(2 * done + 8, touched)
            new_sums, done = _reread(trial, words, room, done, stop, new_sums), stop
            new_misfit = _misfit(new_sums, scoring)
        if done == touched and new_misfit < allowed:
            for e in range(len(edges)):
                edges[e] = trial[e]
            sums, misfit, reached = new_sums, new_misfit, _tidy(edges, width, states, trial)
            _keep(edges, words, room, touched)
        else:
            for e in range(len(edges)):
                trial[e] = edges[e]


@inline_kernel
def _misfit(sums: Sums, scoring: Scoring) -> float:
    """The totals are fitted to the scores by a positive slope and a shift."""
    total, square, cross = sums
    explained = max(cross, 0.0) ** 2 / (square - total**2 / scoring.scores + 1e-3)
    return scoring.evidence * math.log(max(scoring.squares - explained, scoring.least))


@inline_kernel
def _compare(edges: Ints, room: _Room, width: int, n_states: int) -> tuple[bool, int, int]:
    """Whether the trial differs, how many more of its edges move, and how many readings that touches."""
    trial, among, chosen, changed, dearer, touched = room.trial, room.among, room.chosen, False, 0, 0
    for b in range(len(among)):
        among[b] = 0
    for at in range(n_states):
        row = room.states[at]
        for e in range(np.uint64(row), np.uint64(row + width)):
            if trial[e] != edges[e]:
                changed, dearer = True, dearer + int(trial[e] & TARGET != row) - int(edges[e] & TARGET != row)
                for b in range(len(among)):
                    among[b] |= room.users[e, b]
    for b in range(len(among)):
        bits = np.int64(among[b])
        while bits:
            lowest = bits & -bits
            chosen[touched], touched, bits = 32 * b + PLACE_OF_BIT[lowest % 37], touched + 1, bits ^ lowest
    for i in range(3):
        chosen[touched + i] = chosen[max(touched - 1, 0)]
    return changed, dearer, touched


@borrowing_kernel
def _reread(edges: Ints, words: Words, room: _Room, start: int, stop: int, sums: Sums) -> Sums:
    """Four words at a time, since each letter must wait for the one before."""
    letters, lengths, chosen, fresh = words.letters, words.lengths, room.chosen, room.fresh
    for i in range(start, stop, 4):
        j, k, m, n = np.uint32(chosen[i]), np.uint32(chosen[i + 1]), np.uint32(chosen[i + 2]), np.uint32(chosen[i + 3])
        p = q = r = s = 0
        for side in range(letters.shape[1]):
            a = b = c = d = 0
            p, q, r, s = -p, -q, -r, -s
            for t in range(np.uint32(max(lengths[j, side], lengths[k, side], lengths[m, side], lengths[n, side]))):
                a = edges[np.uint32((a & TARGET) + letters[j, side, t])]
                b = edges[np.uint32((b & TARGET) + letters[k, side, t])]
                c = edges[np.uint32((c & TARGET) + letters[m, side, t])]
                d = edges[np.uint32((d & TARGET) + letters[n, side, t])]
                p, q, r, s = p + (a >> PAY_BITS), q + (b >> PAY_BITS), r + (c >> PAY_BITS), s + (d >> PAY_BITS)
        fresh[i], fresh[i + 1], fresh[i + 2], fresh[i + 3] = p, q, r, s
    total, square, cross = sums
    for i in range(start, stop):
        n = np.uint32(chosen[i])
        rise = fresh[i] - room.totals[n]
        total += words.weight[n] * rise
        square += words.weight[n] * rise * (fresh[i] + room.totals[n])
        cross += words.weighted_scores[n] * rise
    return total, square, cross


@borrowing_kernel
def _keep(edges: Ints, words: Words, room: _Room, touched: int) -> None:
    """Notes the totals of the readings touched, and the edges that they now use."""
    users = room.users
    for b in range(len(room.among)):
        if room.among[b]:
            for e in range(len(edges)):
                users[e, b] &= ~room.among[b]
    for i in range(touched):
        n = np.uint32(room.chosen[i])
        room.totals[n] = room.fresh[i]
        for side in range(words.letters.shape[1]):
            row = 0
            for t in range(np.uint32(words.lengths[n, side])):
                edge = np.uint32(row + words.letters[n, side, t])
                users[edge, n >> 5] |= np.uint32(1) << (n & 31)
                row = edges[edge] & TARGET


@borrowing_kernel
def _tidy(edges: Ints, width: int, states: Ints, trial: Ints) -> int:
    """Lists the reachable states first, and returns their number. The others are wiped, and `trial` is a copy."""
    for e in range(len(trial)):
        trial[e] = e == 0  # whether this state was reached
    states[0], reached, at = 0, 1, 0
    while at < reached:
        for e in range(np.uint64(states[at]), np.uint64(states[at] + width)):
            target = np.uint64(edges[e] & TARGET)
            if not trial[target]:
                trial[target], states[reached], reached = 1, target, reached + 1
        at += 1
    for row in range(0, len(edges), width):
        if not trial[row]:
            states[at], at = row, at + 1
            for e in range(row, row + width):
                edges[e] = row
    for e in range(len(trial)):
        trial[e] = edges[e]
    return reached


@borrowing_kernel
def _leaving(edges: Ints, row: int, width: int, draw: float, but: int) -> int:
    """A letter, other than `but`, that leaves this state or pays, if there is one."""
    count = 0
    for x in range(1, width):
        count += (edges[np.uint64(row + x)] != row) & (x != but)
    if count == 0:
        return 1 + int(draw * (width - 1))
    left, letter = int(draw * count), 1
    for x in range(1, width):
        left -= (edges[np.uint64(row + x)] != row) & (x != but)
        letter += left >= 0
    return letter


@borrowing_kernel
def _copy(edges: Ints, source: int, trial: Ints, copy: int, width: int) -> None:
    for letter in range(width):
        edge = edges[source + letter]
        trial[copy + letter] = edge - source + copy if edge & TARGET == source else edge


@inline_kernel
def _change(edges: Ints, trial: Ints, width: int, states: Ints, reached: int, draws: Draws, step: int) -> None:
    """The moves that share a name with those of `moves.changed` do much the same, and take rewards along."""
    move = MIX[int(draws[step, 0] * len(MIX))]
    u, v = states[int(draws[step, 1] * reached)], states[int(draws[step, 2] * reached)]
    x, either, other, luck = 1 + int(draws[step, 3] * (width - 1)), draws[step, 5] < 0.5, draws[step, 4], draws[step, 6]
    if move not in (REDIRECT, COLUMN, SPLIT) and (move not in (BEFORE, AFTER, REPAY) or draws[step, 5] % 0.5 < 0.25):
        x = _leaving(edges, u, width, draws[step, 3], 0)
    edge, y = edges[u + x], 1 + int(other * (width - 1))
    target, pay = edge & TARGET, edge & ~TARGET
    if move == REDIRECT:
        trial[u + x] = v + pay * either if luck < 0.75 else edges[v + _leaving(edges, v, width, other, 0)]
    elif move == LOOP:  # or the edge goes elsewhere, or skips its target
        skip = edges[target + _leaving(edges, target, width, other, 0)]
        trial[u + x] = u if either else v + pay if luck < 0.5 else skip
    elif move == SWAP:
        trial[u + x], trial[u + y] = edges[u + y], edge
    elif move == MERGE:
        _merge(trial, width, u, target if either else v)
    elif move == COLUMN:
        for at in range(reached):
            trial[states[at] + x] = v if either else states[at]
    elif move == INHERIT:
        source, heir = (u, target) if either else (target, u)
        y = _leaving(edges, source, width, other, x)
        trial[heir + y] = edges[source + y] if luck < 0.5 else edges[(edges[source + y] & TARGET) + x]
    elif move == DEFER:  # a reward is paid one edge later, or one sooner
        y = _leaving(edges, target, width, other, 0)
        moved = pay if either else -(edges[target + y] & ~TARGET)
        trial[u + x] -= moved
        trial[target + y] += moved
    elif move == REPAY:  # a new reward, or none, or a slightly different one
        if pay == 0 or luck < 0.3:
            trial[u + x] = target + PAY * int((2 * other - 2 / 3) * UNITS) * (pay == 0 or luck < 0.15)
        else:
            trial[u + x] += PAY * int((other - 0.5) * draws[step, 2] * 2 / 3 * UNITS)
    elif reached < len(states):
        _add_state(edges, trial, width, move, (u, v, states[reached], x), either, other, luck)


@inline_kernel
def _merge(trial: Ints, width: int, one: int, other: int) -> None:
    gone, into = (one, other) if one else (other, one)
    if gone != into:
        for e in range(len(trial)):
            trial[e] += (into - gone) * (trial[e] & TARGET == gone)
        for letter in range(width):
            trial[gone + letter] = gone


@borrowing_kernel
def _add_state(
    edges: Ints, trial: Ints, width: int, move: int, where: tuple[int, ...], either: bool, other: float, luck: float
) -> None:
    (u, v, new, x), y = where, 1 + int(other * (width - 1))
    edge = edges[u + x]
    target = edge & TARGET
    if move == SPLIT:
        _copy(edges, target, trial, new, width)
        trial[u + x], own = edge - target + new, new if either else target
        if luck < 0.5:
            trial[own + y] = (trial[own + y] & ~TARGET) + v
        elif luck < 0.75:
            trial[own + _leaving(trial, own, width, other, 0)] = own
        else:
            trial[own + y] = edges[v + _leaving(edges, v, width, 4 * luck - 3, 0)]
    elif move == BEFORE:
        _copy(edges, u, trial, new, width)
        trial[u + x] = u
        trial[u + y] = new
    elif move == AFTER:
        if either:
            _copy(edges, u, trial, new, width)
        trial[u + x], trial[new + x] = new, new
        trial[new + y] = edge if luck < 0.67 else v
    elif move == COMMUTE:
        y = _leaving(edges, u if either else target, width, other, x)
        aside = edges[u + y] & TARGET
        if aside == u:
            _copy(edges, u, trial, new, width)
            trial[u + y], trial[new + x] = new, edges[target + y]
        elif edges[target + y] == target and edges[aside + x] == aside:
            _copy(edges, target, trial, new, width)
            trial[target + y], trial[aside + x] = new, new
        else:
            trial[target + y] = edges[aside + x]

"""Held-out families of hidden machines, written by a model that had not seen the agent.

They helped to decide that `machine-psrl` keeps its shortcuts. No other choice may be made by looking at them.
"""

from families import L, family


@family
def network(rng):
    """Five or six letters each lay a link between two of five towns. A broadcast pays by its reach, and resets."""
    sender, *letters = rng.permutation(L - 1)[: rng.integers(6, 8)].tolist()
    tree = [(int(rng.integers(town)), town) for town in range(1, 5)]
    others = [(a, b) for b in range(5) for a in range(b) if (a, b) not in tree]
    links = dict(zip(letters, tree + rng.permutation(others).tolist(), strict=False))
    source, apart = int(rng.integers(5)), tuple(range(5))

    def step(groups, x):
        if x == sender and (reach := groups.count(groups[source]) - 1):
            return apart, (reach / 4) ** 2
        if x not in links:
            return groups, 0
        joined = {groups[town] for town in links[x]}
        return tuple(min(joined) if group in joined else group for group in groups), 0

    return apart, step


@family
def tennis(rng):
    """Letters win or lose points, by who serves. Two points take a game, and two games the match, which pays most."""
    draws = [rng.permutation(L - 1).tolist() for _ in range(2)]
    takers = [{draw[0]: 0, draw[1]: 0, **dict.fromkeys(draw[2 : rng.integers(3, 5)], 1)} for draw in draws]
    prize, forfeit = rng.uniform(0.1, 0.3), rng.uniform(0.2, 0.5)
    start = (0, 0), (0, 0)

    def score(tally, side):
        return tally[0] + (side == 0), tally[1] + (side == 1)

    def step(state, x):
        games, points = state
        if (side := takers[(sum(games) + sum(points)) % 2].get(x)) is None:
            return state, 0
        if points[side] == 0:
            return (games, score(points, side)), 0
        if games[side] == 0:
            return (score(games, side), (0, 0)), prize * (side == 0)
        return start, 1 if side == 0 else -forfeit

    return start, step


@family
def sorting(rng):
    """Three or four letters each swap or rotate part of a row of four. A judge pays for order, and jumbles it again."""
    judge, *levers = rng.permutation(L - 1)[: rng.integers(4, 6)].tolist()
    spans = [(0, 2), (1, 3), (2, 4), (0, 3), (1, 4), (0, 4)]
    moves = dict(zip(levers, rng.permutation(spans).tolist(), strict=False))
    prizes = {0: 1, 1: rng.uniform(0.1, 0.3)}

    def pull(row, x):
        low, high = moves[x]
        return *row[:low], *row[low + 1 : high], row[low], *row[high:]

    def disorder(row):
        return sum(a > b for n, a in enumerate(row) for b in row[n:])

    rows = [(0, 1, 2, 3)]
    for row in rows:
        rows.extend(sorted({pull(row, x) for x in levers} - set(rows)))
    jumbles = [row for row in rows if disorder(row) >= 3]
    start = jumbles[rng.integers(len(jumbles))]

    def step(row, x):
        if x == judge and disorder(row) in prizes:
            return start, prizes[disorder(row)]
        return (pull(row, x) if x in moves else row), 0

    return start, step


@family
def patience(rng):
    """Five or six ranked cards build a rising run, which a lower one starts afresh. Banking pays by its length."""
    bank, *cards = rng.permutation(L - 1)[: rng.integers(6, 8)].tolist()
    most = int(rng.integers(4, 6))

    def step(state, x):
        top, length = state
        if x == bank:
            return (-1, 0), (max(length - 1, 0) / (most - 1)) ** 2
        if x not in cards or (rank := cards.index(x)) == top:
            return state, 0
        return (rank, min(length + 1, most) if rank > top else 1), 0

    return (-1, 0), step


UNSEEN = network, tennis, sorting, patience

"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice in `machine-psrl` may be made by looking at them.
"""

from families import L, family


@family
def crafting(rng):
    """Two benches each use up one or two of three materials for a part. Both parts sell for much more than one."""
    shop, *letters = rng.permutation(L - 1).tolist()
    materials, benches = letters[:3], letters[3:5]
    recipes = {bench: set(rng.choice(materials, 2, replace=False).tolist()) for bench in benches}
    if rng.random() < 0.3:
        recipes[benches[1]] = set(materials) - recipes[benches[0]]
    prices = {bench: rng.uniform(0.05, 0.25) for bench in benches}

    def step(held, x):
        if x in materials:
            return held | {x}, 0
        if x in recipes and x not in held and recipes[x] <= held:
            return (held - recipes[x]) | {x}, 0
        if x == shop and (parts := held.intersection(benches)):
            return held - parts, 1 if len(parts) == 2 else prices[min(parts)]
        return held, 0

    return frozenset(), step


@family
def weighing(rng):
    """Three or four goods add their own weights, none twice running. Shipping pays near the limit. Overloads cost."""
    dock, *goods = rng.permutation(L - 1)[: rng.integers(4, 6)].tolist()
    weights = dict(zip(goods, (1 + rng.permutation(4)).tolist(), strict=False))
    limit = int(rng.integers(7, 13))

    def step(state, x):
        load, last = state
        if x == dock:
            return (0, None), {limit: 1, limit - 1: 0.5, limit - 2: 0.2}.get(load, 0)
        if x not in weights or x == last:
            return state, 0
        return ((load + weights[x], x), 0) if load + weights[x] <= limit else ((0, None), -0.2)

    return (0, None), step


@family
def interrupts(rng):
    """A repeating job pays. Either of two alarms suspends anything less urgent, until its own short word is spelt."""
    letters = rng.permutation(L - 1).tolist()
    alarms, work = letters[:2], letters[2:]
    words = [rng.choice(work, rng.integers(*span), replace=False).tolist() for span in ((3, 6), (2, 4), (1, 3))]
    prizes = [1, *rng.uniform(0.05, 0.15, size=2) * [len(word) for word in words[1:]]]

    def step(frames, x):
        *suspended, (level, at) = frames
        if x in alarms[level:]:
            return (*frames, (1 + alarms.index(x), 0)), 0
        if x != words[level][at]:
            return frames, 0
        if at + 1 < len(words[level]):
            return (*suspended, (level, at + 1)), 0
        return tuple(suspended) or ((0, 0),), prizes[level]

    return ((0, 0),), step


@family
def districts(rng):
    """Three or four small random tables in a row, each with one gate onward and one back. Later ones pay more."""
    sizes = rng.integers(3, 7, size=rng.integers(3, 5)).tolist()
    edges = {}
    for district, size in enumerate(sizes):
        spare = [rng.permutation(L - 1).tolist() for _ in range(size)]
        paying = rng.integers(size)
        for place in range(size):
            prize = ((district + 1) / len(sizes)) ** 2 * (place == paying)
            edges[(district, place), spare[place].pop()] = (district, (place + 1) % size), prize
            if rng.random() < 0.6:
                edges[(district, place), spare[place].pop()] = (district, int(rng.integers(size))), 0
        for neighbour in (district - 1, district + 1):
            if 0 <= neighbour < len(sizes):
                gate = int(rng.integers(size))
                edges[(district, gate), spare[gate].pop()] = (neighbour, 0), 0

    return (0, 0), lambda state, x: edges.get((state, x), (state, 0))


UNSEEN = crafting, weighing, interrupts, districts

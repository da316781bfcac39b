"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice in `machine-psrl` may be made by looking at them.
"""

from families import L, family


@family
def errands(rng):
    """A random formula of "then", "and" and "or" over six to nine visits. Meeting it pays, and starts over."""
    visits = [*rng.permutation(L - 1).tolist(), *rng.choice(L - 1, 2, replace=False).tolist()][: rng.integers(6, 10)]

    def draw(letters):
        if len(letters) == 1:
            return letters[0]
        cut = int(rng.integers(1, len(letters)))
        return str(rng.choice(["then", "and", "or"], p=[0.5, 0.25, 0.25])), draw(letters[:cut]), draw(letters[cut:])

    def progress(left, x):
        """What remains of a formula after a letter, or None once it is met."""
        if isinstance(left, int):
            return None if left == x else left
        join, first, second = left
        first, second = progress(first, x), second if join == "then" else progress(second, x)
        if first is not None and second is not None:
            return join, first, second
        return None if join == "or" else second if first is None else first

    formula = draw(visits)

    def step(left, x):
        left = progress(left, x)
        return (formula, 1) if left is None else (left, 0)

    return formula, step


@family
def passwords(rng):
    """Three or four words over four or five keys pay by length, if typed with no stray key. They may overlap."""
    keys = rng.permutation(L - 1)[: rng.integers(4, 6)]
    lengths = [3, *rng.integers(3, 6, size=rng.integers(2, 4)).tolist()]
    words = [tuple(keys[rng.integers(1, len(keys), size=n).cumsum() % len(keys)].tolist()) for n in lengths]
    prizes = {word: (len(word) / max(lengths)) ** 2 * rng.uniform(0.7, 1) for word in words}
    prefixes = {word[:n] for word in words for n in range(len(word) + 1)}

    def step(typed, x):
        if x not in keys or typed[-1:] == (x,):
            return typed, 0
        endings = [(*typed, x)[n:] for n in range(len(typed) + 2)]
        return next(end for end in endings if end in prefixes), max(prizes.get(end, 0) for end in endings)

    return (), step


@family
def conveyor(rng):
    """Stations in a line pass parts on through small buffers. One needs two parts for each it makes. The last pays."""
    scrap, *stations = rng.permutation(L - 1)[: rng.integers(5, 7)].tolist()
    rooms = rng.integers(1, 4, size=len(stations) - 1).tolist()
    paired, early = rng.integers(len(rooms)), rng.integers(1, len(rooms))
    rooms[paired] = max(rooms[paired], 2)
    salvage = rng.uniform(0.02, 0.1)

    def step(buffers, x):
        after = list(buffers)
        if x == scrap:
            after[early] = 0
            return tuple(after), salvage * buffers[early]
        if x not in stations:
            return buffers, 0
        at = stations.index(x)
        if at > 0:
            after[at - 1] -= 2 if at - 1 == paired else 1
        if at < len(rooms):
            after[at] += 1
        if all(0 <= n <= room for n, room in zip(after, rooms, strict=True)):
            return tuple(after), float(at == len(rooms))
        return buffers, 0

    return (0,) * len(rooms), step


@family
def blocks(rng):
    """Three blocks each lift when clear, onto another or the table. The right tower or its base sells, and resets."""
    table, buyer, *names = rng.permutation(L - 1)[:5].tolist()
    prizes = {tuple(names): 1, tuple(names[:2]): rng.uniform(0.1, 0.3)}
    pile, cuts = rng.permutation(names).tolist(), [0, *(n for n in (1, 2) if rng.random() < 0.6), 3]
    layout = frozenset(tuple(pile[cuts[n] : cuts[n + 1]]) for n in range(len(cuts) - 1))
    if any(tower in prizes for tower in layout):
        layout = frozenset(tower[::-1] for tower in layout)

    def step(state, x):
        towers, held = state
        if x == buyer and (paid := max(prizes.get(tower, 0) for tower in towers)):
            return (layout, ()), paid
        if x == table and held:
            return (towers | {held}, ()), 0
        for tower in towers:
            if tower[-1] == x:
                rebuilt, lifted = (tower + held, ()) if held else (tower[:-1], (x,))
                return (((towers - {tower}) | {rebuilt}) - {()}, lifted), 0
        return state, 0

    return (layout, ()), step


UNSEEN = errands, passwords, conveyor, blocks

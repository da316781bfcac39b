"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice in `machine-psrl` may be made by looking at them.
"""

from families import L, family


@family
def switchboard(rng):
    """Each of four or five switches flips one or two lamps. A check pays if all are lit, or all but one, and resets."""
    lamps = int(rng.integers(4, 6))
    check, *switches = rng.permutation(L - 1)[: lamps + 1].tolist()
    flips = {x: {i, int(rng.integers(i)) if i and rng.random() < 0.5 else i} for i, x in enumerate(switches)}

    def step(lit, x):
        if x == check and len(lit) >= lamps - 1:
            return frozenset(), 1 if len(lit) == lamps else 0.2
        return lit ^ flips.get(x, set()), 0

    return frozenset(), step


@family
def subroutines(rng):
    """A repeating plan calls two routines four or five times. Each has two ways through, and pays a little."""
    ways = [rng.permutation(L - 1).tolist() for _ in range(2)]
    routines = [{way[0]: way[1:2], way[2]: way[3 : rng.integers(4, 6)]} for way in ways]
    plan = rng.permutation([0, 0, 1, 1, rng.integers(2)][: rng.integers(4, 6)]).tolist()

    def step(state, x):
        call, left = state
        if not left:
            return (call, tuple(routines[plan[call]].get(x, ()))), 0
        if left == (x,):
            return ((0, ()), 1) if call + 1 == len(plan) else ((call + 1, ()), 0.1)
        return (call, left[1:] if left[0] == x else left), 0

    return (0, ()), step


@family
def ovens(rng):
    """Two dishes each have a letter to start and one to serve. Other letters cook them: done pays, and burnt costs."""
    letters = rng.permutation(L - 1).tolist()
    starts, serves = letters[:2], letters[2:4]
    done, prizes = rng.integers(2, 4, size=2).tolist(), rng.uniform(0.5, 1, size=2)

    def cook(dish, age, x):
        if age is None:
            return (0 if x == starts[dish] else None), 0
        if x == serves[dish]:
            return None, prizes[dish] * (age >= done[dish])
        if x == starts[dish]:
            return age, 0
        return (age + 1, 0) if age <= done[dish] else (None, -0.2)

    def step(ages, x):
        ages, paid = zip(*(cook(dish, age, x) for dish, age in enumerate(ages)), strict=True)
        return ages, sum(paid)

    return (None, None), step


@family
def barter(rng):
    """Traders swap a good for a better one, which a market buys. Giving one up for a tool opens the top grades."""
    market, smith, *traders = rng.permutation(L - 1).tolist()
    top = int(rng.integers(5, 8))
    fee = int(rng.integers(1, 3))
    buyers = [set(rng.choice(traders, rng.integers(1, 3), replace=False).tolist()) for _ in range(top)]

    def step(state, x):
        grade, tool = state
        if x == market:
            return (0, tool), (grade / top) ** 2
        if x == smith and not tool and grade >= fee:
            return (0, True), 0
        if grade < (top if tool else top // 2 + 1) and x in buyers[grade]:
            return (grade + 1, tool), 0
        return state, 0

    return (0, False), step


UNSEEN = switchboard, subroutines, ovens, barter

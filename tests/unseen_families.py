"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice in `machine-psrl` may be made by looking at them.
"""

from families import L, family


@family
def battery(rng):
    """Each leg of a patrol pays and drains a battery, which a charger fills. A leg on an empty one costs instead."""
    charger, *posts = map(int, rng.permutation(L - 1)[: rng.integers(4, 6)])
    full, prizes = int(rng.integers(3, 7)), rng.uniform(0.3, 1, size=len(posts))

    def step(state, x):
        at, charge = state
        if x == charger:
            return (at, full), 0
        if x != posts[at]:
            return state, 0
        return ((at + 1) % len(posts), max(charge - 1, 0)), prizes[at] if charge else -0.5

    return (0, full), step


@family
def stages(rng):
    """Three or four stages repeat. Each pays for its own letters in any order, and its hazard starts it afresh."""
    draws = [rng.permutation(L - 1).tolist() for _ in range(rng.integers(3, 5))]
    hazards, goals = [draw[-1] for draw in draws], [set(draw[: rng.integers(2, 4)]) for draw in draws]

    def step(state, x):
        stage, done = state
        if x == hazards[stage]:
            return (stage, frozenset()), 0
        if done | {x} == goals[stage]:
            return ((stage + 1) % len(goals), frozenset()), (stage + 1) / len(goals)
        return (stage, (done | {x}) & goals[stage]), 0

    return (0, frozenset()), step


@family
def layered_table(rng):
    """Two or three letters lead from each state to random ones a layer on. The last layer pays or costs, and resets."""
    widths = [1, *map(int, rng.integers(3, 6, size=rng.integers(3, 5)))]
    edges = {}
    for layer, width in enumerate(widths):
        for place in range(width):
            for x in rng.choice(L - 1, rng.integers(2, 4), replace=False):
                if layer + 1 < len(widths):
                    edges[(layer, place), int(x)] = (layer + 1, int(rng.integers(widths[layer + 1]))), 0
                else:
                    edges[(layer, place), int(x)] = (0, 0), rng.choice([1, 0.5, 0.2, -0.5])

    return (0, 0), lambda state, x: edges.get((state, x), (state, 0))


UNSEEN = battery, stages, layered_table

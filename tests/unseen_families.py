"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice about `machine-psrl` may be made by looking at them. To make one, first move them to families.py.
"""

from families import L, family


@family
def recall(rng):
    """Two cues, each followed by a gate, choose an answer from a random table. It pays, and a wrong one costs."""
    letters = rng.permutation(L - 1).tolist()
    gates, signs = letters[:2], letters[2:]
    cues = [rng.choice(signs, rng.integers(2, 4), replace=False).tolist() for _ in gates]
    answers = rng.choice(signs, 3, replace=False).tolist()
    table = {
        (first, second): (answer, rng.choice([0.5, 1]))
        for first in cues[0]
        for second, answer in zip(cues[1], rng.permutation(answers).tolist(), strict=False)
    }
    fine = rng.uniform(0.1, 0.3)

    def step(state, x):
        seen, passed = state
        if passed == len(gates):
            answer, prize = table[seen]
            return (((), 0), prize if x == answer else -fine) if x in answers else (state, 0)
        if len(seen) == passed:
            return ((*seen, x) if x in cues[passed] else seen, passed), 0
        return (seen, passed + (x == gates[passed])), 0

    return ((), 0), step


@family
def fair_shares(rng):
    """Three clients have their own letters. Serving the last in a round pays, and getting one too far ahead costs."""
    letters = rng.permutation(L - 1)[: rng.integers(3, 6)].tolist()
    clients = {x: n % 3 for n, x in enumerate(letters)}
    quotas, slack = rng.permutation([1, 2, rng.integers(1, 3)]).tolist(), rng.integers(0, 3, size=3).tolist()
    fine = rng.uniform(0.1, 0.4)

    def step(served, x):
        if (client := clients.get(x)) is None:
            return served, 0
        if served[client] == quotas[client] + slack[client]:
            return (0, 0, 0), -fine
        served = tuple(n + (i == client) for i, n in enumerate(served))
        ahead = tuple(n - quota for n, quota in zip(served, quotas, strict=True))
        return (ahead, 1) if min(ahead) == 0 else (served, 0)

    return (0, 0, 0), step


@family
def postman(rng):
    """A street is walked by visiting its two corners in a row. Each new one pays a little, and the last starts over."""
    corners = rng.permutation(L - 1)[: rng.integers(3, 6)].tolist()
    pairs = [(a, b) for a in corners for b in corners if a != b]
    chosen = [pairs[n] for n in rng.choice(len(pairs), rng.integers(3, 5), replace=False)]
    streets = {pair: n for n, pair in enumerate(chosen)}
    streets |= {pair[::-1]: n for n, pair in enumerate(chosen) if pair[::-1] not in chosen and rng.random() < 0.5}
    tips = rng.uniform(0.05, 0.2, size=len(chosen))

    def step(state, x):
        last, walked = state
        if x not in corners:
            return state, 0
        if (street := streets.get((last, x))) is None or street in walked:
            return (x, walked), 0
        return ((x, frozenset()), 1) if len(walked) + 1 == len(chosen) else ((x, walked | {street}), tips[street])

    return (None, frozenset()), step


@family
def ferry(rng):
    """A boat takes three or four animals over, one at a time. All across pays. Foes left alone cost, and start over."""
    empty, *animals = rng.permutation(L - 1)[: rng.integers(4, 6)].tolist()
    foes = [{animals[0], other} for other in animals[1 : rng.integers(2, 4)]]
    fine, tip = rng.uniform(0.05, 0.2), rng.uniform(0.1, 0.3)
    everyone, enough = frozenset(animals), int(rng.integers(2, len(animals)))
    start = frozenset(), False, 0

    def step(state, x):
        across, far, tipped = state
        here = across if far else everyone - across
        if x != empty and x not in here:
            return state, 0
        if any(pair <= here - {x} for pair in foes):
            return (frozenset(), False, tipped), -fine
        across ^= {x} & everyone
        if across == everyone:
            return start, 1
        first = len(across) >= enough and not tipped
        return (across, not far, tipped or first), tip * first

    return start, step


UNSEEN = recall, fair_shares, postman, ferry

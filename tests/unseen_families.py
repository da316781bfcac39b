"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice about `machine-psrl` may be made by looking at them. To make one, first move them to families.py.
"""

from families import L, family


@family
def loans(rng):
    """A loan pays at once, and a job repays it at a cost. Clearing debt raises credit, and a bailiff fines debtors."""
    bank, bailiff, *work = rng.permutation(L - 1).tolist()
    job, best = work[: rng.integers(2, 4)], int(rng.integers(2, 4))
    growth = rng.uniform(1, 2) / best
    instalment, fine = rng.uniform(0.2, 0.5), rng.uniform(0.5, 1.5)

    def step(state, x):
        credit, debt, at = state
        if x == bank and debt < (2 if credit else 1):
            return (credit, debt + 1, at), (1 + growth * credit) / (debt + 1)
        if x == bailiff and debt:
            return (0, debt, at), -fine
        if not debt or x != job[at]:
            return state, 0
        if at + 1 < len(job):
            return (credit, debt, at + 1), 0
        return (min(credit + (debt == 1), best), debt - 1, 0), -instalment

    return (0, 0, 0), step


@family
def fishery(rng):
    """A stock breeds as the seasons come round. Either of two nets pays once a year, and an emptied sea stays empty."""
    small, large, *letters = rng.permutation(L - 1).tolist()
    seasons, most = letters[: rng.integers(2, 4)], int(rng.integers(4, 7))
    nets, price = {small: 1, large: int(rng.integers(2, 4))}, rng.uniform(0.15, 0.25)

    def step(state, x):
        stock, season, fished = state
        if stock and x in nets and not fished:
            catch = min(nets[x], stock)
            return (stock - catch, season, True), price * catch * (1 + stock / most) / 2
        if x != seasons[season]:
            return state, 0
        if season + 1 < len(seasons):
            return (stock, season + 1, fished), 0
        return (min(stock + (stock + 1) // 2, most), 0, False), 0

    return (int(rng.integers(2, most)), 0, False), step


@family
def bingo(rng):
    """Letters mark a card with overlapping lines. A full line pays, but one costs, and only its own marks are wiped."""
    squares = rng.permutation(L - 1)[: rng.integers(5, 7)].tolist()
    triples = [frozenset((a, b, c)) for a in squares for b in squares for c in squares if a < b < c]
    lines = [triples[n] for n in rng.choice(len(triples), 4, replace=False)]
    prizes = [-rng.uniform(1, 2), 4, *rng.uniform(0.5, 2.5, size=2)]

    def step(marks, x):
        if x not in squares:
            return marks, 0
        marks |= {x}
        for line, prize in zip(lines, prizes, strict=True):
            if line <= marks:
                return marks - line, prize
        return marks, 0

    return frozenset(), step


@family
def careers(rng):
    """Posts form a tree, each paying for its own duty. Promotions cost and are final. Later ones must be earned."""
    parents = [None, 0, 0, *rng.integers(1, 3, size=rng.integers(2, 4)).tolist()]
    ranks = [0, 1, 1, *[2] * (len(parents) - 3)]
    draws = [rng.permutation(L - 1).tolist() for _ in parents]
    duties = [draw[: 2 + int(rng.random() < 0.3)] for draw in draws]
    wages = [rng.uniform(*[(0.1, 0.2), (0.1, 0.6), (0.3, 1.5)][rank]) for rank in ranks]
    offers = {(parent, draws[parent].pop()): post for post, parent in enumerate(parents) if post}
    tuition = rng.uniform(0.1, 0.3)

    def step(state, x):
        post, at, proven = state
        if proven and (post, x) in offers:
            return (offers[post, x], 0, False), -tuition * (ranks[post] + 1)
        if x != duties[post][at]:
            return state, 0
        return ((post, 0, True), wages[post]) if at + 1 == len(duties[post]) else ((post, at + 1, proven), 0)

    return (0, 0, True), step


UNSEEN = loans, fishery, bingo, careers

"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice about `machine-psrl` may be made by looking at them. To make one, first move them to families.py.
"""

from families import L, family


@family
def foundry(rng):
    """Three letters push tokens, and rules merge the top two into one. A lone merged token sells by its rank."""
    buyer, drain, *tokens = rng.permutation(L - 1)[:5].tolist()
    a, b, c = tokens
    alloy, ingot, casting = range(L, L + 3)
    merges = {(a, b): alloy, (alloy, c): ingot}
    merges[ingot, int(rng.choice([a, b, alloy], p=[0.25, 0.25, 0.5]))] = casting
    prices = {(alloy,): rng.uniform(0.05, 0.15), (ingot,): rng.uniform(0.25, 0.4), (casting,): 1}

    def step(pile, x):
        if x == drain:
            return pile[:-1], 0
        if x == buyer and pile in prices:
            return (), prices[pile]
        if x not in tokens or pile[-1:] == (x,):
            return pile, 0
        pushed = (*pile, x)
        while pushed[-2:] in merges:
            pushed = (*pushed[:-2], merges[pushed[-2:]])
        return (pushed if len(pushed) <= 2 else pile), 0

    return (), step


@family
def shifts(rng):
    """Two or three repeating jobs each pay at their end. Part of each holds the one shared tool, so the others wait."""
    jobs = [rng.choice(L - 1, rng.integers(3, 6), replace=False).tolist() for _ in range(rng.integers(2, 4))]
    takes = [int(rng.integers(1, len(job) - 1)) for job in jobs]
    holds = [range(take, int(rng.integers(take + 1, len(job))) + 1) for take, job in zip(takes, jobs, strict=True)]
    prizes = [len(job) / max(map(len, jobs)) * rng.uniform(0.4, 1) for job in jobs]

    def step(places, x):
        for n, job in enumerate(jobs):
            if job[places[n]] != x:
                continue
            at = (places[n] + 1) % len(job)
            taken = any(places[other] in holds[other] for other in range(len(jobs)) if other != n)
            if not (taken and at in holds[n]):
                return (*places[:n], at, *places[n + 1 :]), prizes[n] * (at == 0)
        return places, 0

    return (0,) * len(jobs), step


@family
def expedition(rng):
    """A climb pays at its top. Each pitch has a letter that falls back to the last camp, which is pitched by choice."""
    tent, *letters = rng.permutation(L - 1).tolist()
    height = int(rng.integers(6, 10))
    holds = [letters[n] for n in rng.integers(1, len(letters), size=height).cumsum() % len(letters)]
    slips = [int(rng.choice([x for x in letters if x not in holds[max(at - 1, 0) : at + 1]])) for at in range(height)]
    ledges = {int(rng.integers(2, height // 2 + 1)), int(rng.integers(height // 2 + 1, height))}
    bonus = rng.uniform(0.1, 0.25)

    def step(state, x):
        at, camp = state
        if x == holds[at]:
            return ((0, 0), 1) if at + 1 == height else ((at + 1, camp), 0)
        if x == slips[at]:
            return (camp, camp), 0
        if x == tent and (ledge := max(n for n in (0, *ledges) if n <= at)) > camp:
            return (at, ledge), bonus
        return state, 0

    return (0, 0), step


@family
def bazaar(rng):
    """Three letters move a price through a small random table. Buying a unit costs a share of it, and selling pays."""
    buy, sell, *news = rng.permutation(L - 1)[:5].tolist()
    moods, room = int(rng.integers(4, 8)), int(rng.integers(1, 4))
    prices, share = (1 + rng.permutation(moods)) / moods, rng.uniform(0.4, 0.7)
    table = {}
    for mood in range(moods):
        onward, *others = rng.permutation(news).tolist()
        table[mood, onward] = (mood + 1) % moods
        table.update({(mood, x): int(rng.integers(moods)) for x in others if rng.random() < 0.4})

    def step(state, x):
        mood, stock, bought = state
        if x == buy and stock < room:
            return (mood, stock + 1, True), -share * prices[mood]
        if x == sell and stock and not bought:
            return (mood, stock - 1, False), prices[mood]
        after = table.get((mood, x), mood)
        return (after, stock, bought and after == mood), 0

    return (0, 0, False), step


UNSEEN = foundry, shifts, expedition, bazaar

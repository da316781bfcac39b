"""Held-out families of hidden machines, written by a model that had not seen the agent.

No choice in `machine-psrl` may be made by looking at them.
"""

from families import L, family


@family
def foraging(rng):
    """Each of four to six patches pays its own yield, unless it is still bare: one of the last two visited."""
    patches = rng.permutation(L - 1)[: rng.integers(4, 7)].tolist()
    yields = dict(zip(patches, rng.uniform(0.2, 1, size=len(patches)), strict=True))

    def step(bare, x):
        if x not in yields:
            return bare, 0
        return (*(patch for patch in bare if patch != x), x)[-2:], yields[x] * (x not in bare)

    return (), step


@family
def reach_avoid(rng):
    """Two chains of "avoid this until that" must both be finished, which pays once. A violation fails for good."""
    letters = rng.permutation(L - 1).tolist()
    hazards, goals = letters[:2], letters[2:]
    chains = [
        [(int(goal), int(rng.choice(hazards))) for goal in rng.choice(goals, rng.integers(2, 5), replace=False)]
        for _ in range(2)
    ]

    def step(left, x):
        if left is None or any(chain[0][1] == x for chain in left):
            return None, 0
        left = tuple(rest for chain in left if (rest := chain[1:] if chain[0][0] == x else chain))
        return (left, 0) if left else (None, 1)

    return tuple(map(tuple, chains)), step


@family
def courier(rng):
    """Three parcels each go from one stop to another, in a van for one or two. Each pays, and the last brings more."""
    routes = [rng.choice(L - 1, 2, replace=False).tolist() for _ in range(3)]
    room, fares = int(rng.integers(1, 3)), rng.uniform(0.1, 0.3, size=len(routes))
    start = frozenset(range(len(routes))), frozenset()

    def step(state, x):
        waiting, aboard = state
        delivered = {parcel for parcel in aboard if routes[parcel][1] == x}
        aboard -= delivered
        if not waiting and not aboard:
            return start, 1
        loaded = set(sorted(parcel for parcel in waiting if routes[parcel][0] == x)[: room - len(aboard)])
        return (waiting - loaded, aboard | loaded), sum(fares[parcel] for parcel in sorted(delivered))

    return start, step


UNSEEN = foraging, reach_avoid, courier

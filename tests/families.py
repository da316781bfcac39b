"""Families of hidden machines with 8 to 40 states, each on a slippery 5 by 5 grid with seven marked cells.

A family is a function of a seed. `machine-psrl` was tuned on seeds 0 to 4 of most. Those in LATER were each held out
once, and then used to find faults and to judge mechanisms. unseen_families.py holds others.
"""

import numpy as np

from gym_nmrdp import NMRDP, RewardMachine
from gym_nmrdp.machine import automata
from gym_nmrdp.world.grid import Grid, grid_alphabet

LETTERS, HORIZON = "abcdefg", 40
L = len(LETTERS) + 1


def family(rules):
    """`rules(rng)` gives a start and `step(state, letter) -> (state, reward)`, for the letters 0 to 6."""

    def make(seed):
        rng = np.random.default_rng([seed, *rules.__name__.encode()])
        machine = None
        while machine is None or not 8 <= machine.n_states <= 40 or machine.reward.max() <= 0:
            machine = _machine(*rules(rng))
        cells = [divmod(int(cell), 5) for cell in rng.permutation(25)]
        grid = Grid(np.ones((5, 5), dtype=bool), cells[-1], dict(zip(cells, LETTERS, strict=False)))
        return NMRDP.on_grid(grid, grid_alphabet(LETTERS), machine, HORIZON, 0.1)

    make.__name__ = make.__qualname__ = rules.__name__
    make.__doc__ = rules.__doc__
    return make


def _machine(start, step):
    states, next_state = automata.explore(start, lambda u: [u, *(step(u, x)[0] for x in range(L - 1))])
    return RewardMachine(next_state, [[0, *(step(u, x)[1] for x in range(L - 1))] for u in states]).minimised()


@family
def partial_order(rng):
    """Collect four or five items, some only after others. Delivering them all pays, and starts over."""
    items = int(rng.integers(4, 6))
    needs = [{j for j in range(i) if rng.random() < 0.15} for i in range(items)]

    def step(held, x):
        if x == items and len(held) == items:
            return frozenset(), 1
        return (held | {x} if x < items and needs[x] <= held else held), 0

    return frozenset(), step


@family
def any_order(rng):
    """Collect four or five items in any order. Delivering them all pays, once."""
    items = int(rng.integers(4, 6))

    def step(held, x):
        if x == items and len(held) == items:
            return held | {x}, 1
        return (held | {x} if x < items else held), 0

    return frozenset(), step


@family
def counter(rng):
    """Count the trips from a to b, which d forgets. Cashing in at c pays more for more of them."""
    most = int(rng.integers(3, 7))

    def step(state, x):
        trips, loaded = state
        if x == 0 or (x == 1 and loaded):
            return (min(trips + x, most), x == 0), 0
        return ((0, False), (trips / most) ** 2 * (x == 2)) if x in (2, 3) else (state, 0)

    return (0, False), step


@family
def random_table(rng):
    """A third of the edges lead to a random state, and a few of those pay or cost."""
    U = int(rng.integers(8, 25))
    moves = rng.random((U, L - 1)) < 0.3
    table = np.where(moves, rng.integers(U, size=moves.shape), np.arange(U)[:, None])
    paid = moves * (rng.random(moves.shape) < 0.15) * rng.choice([1, 0.5, -0.5], moves.shape)
    return 0, lambda u, x: (int(table[u, x]), paid[u, x])


@family
def milestones(rng):
    """A long word to spell again and again, which pays after every second or third letter, and most at its end."""
    word = np.cumsum(rng.integers(1, L - 1, size=rng.integers(8, 15))) % (L - 1)
    every = int(rng.integers(2, 4))

    def step(u, x):
        if x != word[u]:
            return u, 0
        return (0, 1) if u + 1 == len(word) else (u + 1, 0.5 * ((u + 1) % every == 0))

    return 0, step


@family
def stack(rng):
    """a and b push, and c and d pop them. A matching pop pays by its depth, and a wrong one empties the stack."""
    depth = int(rng.integers(3, 5))

    def step(held, x):
        if x < 2:
            return ((*held, x) if len(held) < depth else held), 0
        if x < 4 and held:
            return (held[:-1], len(held) / depth) if held[-1] == x - 2 else ((), 0)
        return held, 0

    return (), step


@family
def product(rng):
    """Two or three small machines run side by side. Each pays its own amount for its own short word."""
    words = [rng.choice(L - 1, rng.integers(2, 5), replace=False) for _ in range(rng.integers(2, 4))]
    prizes = [len(word) / 4 * rng.uniform(0.5, 1) for word in words]

    def step(places, x):
        moved = [at + (word[at] == x) for at, word in zip(places, words, strict=True)]
        paid = sum(prize for at, word, prize in zip(moved, words, prizes, strict=True) if at == len(word))
        return tuple(int(at % len(word)) for at, word in zip(moved, words, strict=True)), paid

    return (0,) * len(words), step


@family
def workshop(rng):
    """a and b each add one to a limited stock. c and d each use up their own amounts, and pay by the work."""
    most = rng.integers(2, 5, size=2)
    recipes = [(int(most[0]), 1), (int(rng.integers(2)), int(most[1]))]

    def step(stock, x):
        if x < 2:
            return tuple(int(min(n + (i == x), most[i])) for i, n in enumerate(stock)), 0
        if x < 4 and min(left := np.subtract(stock, recipes[x - 2])) >= 0:
            return tuple(map(int, left)), (sum(recipes[x - 2]) / 5) ** 2
        return stock, 0

    return (0, 0), step


@family
def modes(rng):
    """a, b and c each choose a mode. A mode has its own word of two to four other letters, and its own prize."""
    words = [3 + rng.choice(L - 4, rng.integers(2, 5), replace=False) for _ in range(3)]
    prizes = [len(word) / 4 * rng.uniform(0.5, 1) for word in words]

    def step(state, x):
        if x < 3:
            return (x, 0), 0
        if state is None or words[state[0]][state[1]] != x:
            return state, 0
        mode, at = state
        return ((mode, 0), prizes[mode]) if at + 1 == len(words[mode]) else ((mode, at + 1), 0)

    return None, step


@family
def guarded(rng):
    """A word of three or four letters pays, but only while a second machine is in the last state of its cycle."""
    letters = rng.permutation(L - 1)
    word, cycle = letters[: rng.integers(3, 5)], letters[4 : 4 + rng.integers(2, 4)]

    def step(state, x):
        at, phase = state[0] + int(word[state[0]] == x), (state[1] + int(cycle[state[1]] == x)) % len(cycle)
        return (at % len(word), phase), float(at == len(word) and phase == len(cycle) - 1)

    return (0, 0), step


@family
def queue(rng):
    """a and b join a line of limited length. c serves an a at its head, and d a b. Each pays by the line's length."""
    room, prices = int(rng.integers(3, 5)), rng.uniform(0.5, 1, size=2)

    def step(line, x):
        if x < 2:
            return ((*line, x) if len(line) < room else line), 0
        if line and line[0] == x - 2:
            return line[1:], prices[line[0]] * len(line) / room
        return line, 0

    return (), step


@family
def tech_tree(rng):
    """Five or six skills, most of which need an earlier one. Each pays once, by its depth. g loses them all."""
    needs = [int(rng.integers(-1, i)) for i in range(rng.integers(5, 7))]
    depths = []
    for need in needs:
        depths.append(1 + (depths[need] if need >= 0 else 0))

    def step(known, x):
        if x < len(needs) and x not in known and needs[x] in {-1, *known}:
            return known | {x}, (depths[x] / max(depths)) ** 2
        return (frozenset() if x == 6 else known), 0

    return frozenset(), step


@family
def locks(rng):
    """a, b and c each swap the key held. d, e and f each open for their own key. Enough open doors pay, and shut."""
    keys, enough = rng.permutation(3), int(rng.integers(2, 4))

    def step(state, x):
        key, opened = state
        if x < 3:
            return (x, opened), 0
        if x < 6 and keys[x - 3] == key and x not in opened:
            return ((None, frozenset()), 1) if len(opened) + 1 == enough else ((None, opened | {x}), 0.2)
        return state, 0

    return (None, frozenset()), step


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


@family
def combination(rng):
    """Seven letters in turn pay once, and nothing pays before that. One other letter starts them over."""
    spoiler, *keys = rng.permutation(L - 1).tolist()
    word = [keys[n] for n in rng.integers(1, len(keys), size=7).cumsum() % len(keys)]

    def step(at, x):
        if at == len(word):
            return at, 0
        if x == word[at]:
            return at + 1, float(at + 1 == len(word))
        return (0 if x == spoiler else at), 0

    return 0, step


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


SEEN = partial_order, any_order, counter, random_table, milestones, stack, product, workshop, modes, guarded
SEEN += queue, tech_tree, locks, battery, stages, layered_table, foraging, reach_avoid, courier, combination
LATER = switchboard, subroutines, ovens, barter, crafting, weighing, interrupts, districts
LATER += errands, passwords, conveyor, blocks, network, tennis, sorting, patience
LATER += foundry, shifts, expedition, bazaar, recall, fair_shares, postman, ferry
SEEN += LATER


def widened_range(task, times=2):
    low, high = task.reward_range
    margin = (times - 1) * (high - low) / 2
    return low - margin, high + margin

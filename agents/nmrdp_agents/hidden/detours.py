"""A prize that may grow with a few more labels before the one that pays it.

Many tasks have grades of one prize, and pay more for a longer word. Once the lowest is known, a probe seldom finds the
next: it must spell the known word, then the right labels, and then the paying one, with nothing to spoil them.

So an episode may also be planned with one such detour that no past word would have shown up. It is hoped to pay a
share of what the reward range leaves room for. That share falls with the number of detours as likely as this one, and
is small where the prize is near the top of the range. The planner takes the detour if it gains by it, and as often as
it can, so that even a faint rise shows.
"""

import math

import numpy as np

from gym_nmrdp.arrays import Bools, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.past import Spelled
from nmrdp_agents.hidden.prizes import Prizes
from nmrdp_agents.hidden.shortcuts import Edges, edges_of, is_open, share_read, with_edges
from nmrdp_agents.hidden.tally import LONGEST_STRING
from nmrdp_agents.protocol import Setting


def with_detour(
    machine: MachineTables,
    spelled: Spelled,
    deviation: float,
    setting: Setting,
    heeded: Bools,
    rng: np.random.Generator,
) -> MachineTables:
    """The shortest open one, of a draw for each length. The machine's states keep their numbers."""
    edges, letters = edges_of(machine), np.flatnonzero(heeded)
    prizes = Prizes.of(machine, setting, heeded)
    sizes = np.maximum(prizes.excess, 0)
    if len(letters) < 2 or not sizes.any() or rng.random() > share_read(spelled):
        return machine
    shares = sizes / sizes.sum()
    boldness = max(setting.episodes - len(spelled), 0) / math.sqrt(setting.episodes)  # a find pays until the end
    for length, edge in enumerate(rng.choice(shares.size, LONGEST_STRING - 1, p=shares.ravel()), 1):
        at = u, paying = divmod(int(edge), len(heeded))
        room = prizes.room_above(sizes[at])
        hope = room / (room + sizes[at]) * min(boldness * shares[at] / len(letters) ** length, 1)
        if rng.random() * sizes[at] < hope * room:  # a detour puts the prize at risk
            word = letters[letters != paying][rng.integers(len(letters) - 1, size=length)]
            trial = _detoured(edges, u, word, paying, prizes.top, hope, heeded & (rng.random() < 0.5))
            if is_open(edges, trial, spelled, deviation):
                return with_edges(machine, trial)
    return machine


@kernel
def _detoured(machine: Edges, u: int, word: Ints, paying: int, top: float, hope: float, spoiling: Bools) -> Edges:
    """From `u`, the word leads through copies of its usual states. A label leaves the detour if it moves the machine,
    or is `spoiling` and no repeat. At its end `paying` pays more, by the share `hope` of the way to `top`."""
    (table, reward, final), U = machine, len(machine[0])
    copied, at = np.arange(U + len(word)), u
    for i, label in enumerate(word):
        at = copied[U + i] = table[at, label]
    table, reward, final, at = table[copied], reward[copied], final[copied], u
    for i, label in enumerate(word):
        table[at, label], at = U + i, U + i
        for other in range(len(spoiling)):
            if table[at, other] == copied[at] and (other == label or not spoiling[other]):
                table[at, other] = at
    reward[at, paying] += hope * max(top - reward[at, paying] - final[table[at, paying]] + final[at], 0)
    if table[at, paying] == at:
        table[at, paying] = copied[at]
    return table, reward, final

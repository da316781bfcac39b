"""Edges that a machine may have, for all that the past episodes show.

The likeliest machine is the simplest that explains the scores, so a label loops wherever nothing shows that it does
not. It may then know one order of some steps where any would do. Strings of a few labels cannot show that: the error
only counts if the rest of the task is then done.

So each episode is planned with some more edges, drawn at random from those that no past word would have shown up. The
planner takes one only if it gains by it. That episode then tells the two machines apart, which settles the edge.
"""

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.past import Spelled

SHORTCUTS = 16  # tried for an episode
SETTLED_NATS = 3.0  # an edge is settled once the past words would be expected to hold so much evidence about it
MOST_READ = 32_000  # words for an episode, on average. A longer run tries fewer edges, and so its time stays linear
BATCH = 32  # words read in step, so that the processor need not wait for each look-up
DRAWS = 5  # uniform numbers for one edge

Edges = tuple[Ints, Floats, Floats]  # targets and rewards [U, L], and `final` [U]


def with_shortcuts(
    machine: MachineTables, spelled: Spelled, deviation: float, rng: np.random.Generator
) -> MachineTables:
    """Its states keep their numbers. `spelled` holds the past words, whose scores have this `deviation`."""
    draws = rng.random((rng.binomial(SHORTCUTS, share_read(spelled)), DRAWS))
    return with_edges(machine, _widened(edges_of(machine), spelled, deviation, draws))


def share_read(spelled: Spelled) -> float:
    """The share of the usual draws that so long a past leaves time for."""
    return min(MOST_READ / SHORTCUTS / max(len(spelled), 1), 1)


def edges_of(machine: MachineTables) -> Edges:
    return machine.next_state, machine.reward[0].copy(), machine.final


def with_edges(machine: MachineTables, edges: Edges) -> MachineTables:
    """It keeps its base rewards, which are the same on every edge."""
    table, paid, final = edges
    return MachineTables(table, paid + (machine.reward[:, :1, :1] - machine.reward[0, 0, 0]), final)


def is_open(machine: Edges, trial: Edges, spelled: Spelled, deviation: float) -> bool:
    """Whether the past words would not have told the two apart."""
    return _agrees(machine, trial, spelled, deviation, np.full(len(spelled), np.nan))


@kernel
def _widened(machine: Edges, spelled: Spelled, deviation: float, draws: Floats) -> Edges:
    wider, totals = machine, np.full(len(spelled), np.nan)
    for drawn in draws:
        trial, changed = _with_an_edge(wider, drawn)
        if changed and _agrees(machine, trial, spelled, deviation, totals):
            wider = trial
    return wider


@kernel
def _agrees(machine: Edges, trial: Edges, spelled: Spelled, deviation: float, totals: Floats) -> bool:
    """The machine's own `totals` are filled in as they are needed."""
    squares = 0.0
    for n in range(0, len(spelled), BATCH):
        words = spelled[n : n + BATCH]
        if np.isnan(totals[n]):
            totals[n : n + BATCH] = _totals(machine, words)
        for i, total in enumerate(_totals(trial, words)):
            squares += (total - totals[n + i]) ** 2
        if squares > 2 * SETTLED_NATS * deviation**2:
            return False
    return True


@kernel
def _totals(machine: Edges, words: Spelled) -> Floats:
    (table, reward, final), states, totals = machine, np.zeros(len(words), np.uint64), np.zeros(len(words))
    for step in range(words.shape[1]):
        for n in range(len(words)):
            state, label = states[n], words[n, step]
            states[n], totals[n] = table[state, label], totals[n] + reward[state, label]
    for n in range(len(words)):
        totals[n] += final[states[n]]
    return totals


@kernel
def _with_an_edge(machine: Edges, draws: Floats) -> tuple[Edges, bool]:
    """Two steps may come in either order. Or a label that loops does what another does here, or what it does
    elsewhere. Also returns whether the draws found a place for that."""
    table, reward, final = machine[0].copy(), machine[1].copy(), machine[2]
    (U, L), u = table.shape, int(draws[0] * len(table))
    step = _leaving(table, u, draws[1])
    if draws[2] < 0.5:
        return _commuted((table, reward, final), u, step, _leaving(table, table[u, step], draws[3]), draws[4] < 0.5)
    label, elsewhere = int(draws[3] * L), int(draws[4] * U)
    model = (u, step) if draws[2] < 0.75 or table[elsewhere, label] == elsewhere else (elsewhere, label)
    changed = table[u, label] == u and table[model] != u
    table[u, label], reward[u, label] = table[model], reward[model]
    return (table, reward, final), changed


@kernel
def _commuted(machine: Edges, u: int, first: int, second: int, paid_by_label: bool) -> tuple[Edges, bool]:
    """From `u`, `second` and then `first` lead where they do in the other order, and pay as much in all."""
    table, reward, final = machine
    between, aside = table[u, first], table[u, second]
    if first == second or between in (u, table[between, second]) or (aside != u and table[aside, first] != aside):
        return machine, False
    if aside == u:
        aside, rows = len(table), np.append(np.arange(len(table)), u)
        table, reward, final = table[rows], reward[rows], final[rows]
        table[aside] = np.where(table[u] == u, aside, table[u])
        table[u, second], reward[u, second] = aside, reward[between, second] if paid_by_label else reward[u, first]
    table[aside, first] = table[between, second]
    reward[aside, first] = reward[u, first] + reward[between, second] - reward[u, second]
    return (table, reward, final), True


@kernel
def _leaving(table: Ints, u: int, draw: float) -> int:
    """A label that leaves this state, if there is one."""
    labels = np.flatnonzero(table[u] != u)
    return int(labels[int(draw * len(labels))]) if len(labels) else 0

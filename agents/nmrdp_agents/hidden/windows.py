"""The last few labels, as a memory for agents that are told no machine."""

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.machine import automata
from nmrdp_agents.protocol import DoesNotFit

MAX_WINDOWS = 10_000


def window(k: int, n_labels: int, skipped: int | None = None) -> Ints:
    """The table of an automaton that remembers the last k labels other than `skipped`."""
    k, kept = checks.integer("k", k, 1, 1000), n_labels - (skipped is not None)
    if kept**k > MAX_WINDOWS:
        raise DoesNotFit(f"there are {kept}^{k} windows of labels, and the limit is {MAX_WINDOWS:,}: lower k")

    def successors(seen: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [seen if label == skipped else (*seen, label)[-k:] for label in range(n_labels)]

    start: tuple[int, ...] = ()
    return automata.explore(start, successors)[1]

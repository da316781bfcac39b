"""Starts for the search: blue-fringe state merging on the words' prefix tree, with evidence that allows for errors.

It suits scores that depend on the state where a word ends. Each node of the tree counts its words by class, and a
merge earns the log likelihood that it gains if a share `doubt` of the classes is wrong. With no doubt, this is EDSM.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from nmrdp_agents.inference.factors import Factors
from nmrdp_agents.inference.moves import renumbered
from nmrdp_agents.inference.sample import Sample

MAX_CLASSES = 8  # scores with more values are split at their mean
MAX_TREE = 2**21  # edges; the shortest words are used
FRINGE = 30  # the blue nodes tried at each step, of those with the most words
CERTAIN, DOUBTS = 1e-9, (0.003, 0.03)
LUCK_NATS, DRAWS = 1.5, 4099  # one wrong score can outweigh thin evidence, so a merge with little is left to luck
HOPELESS_NATS = 30.0  # a merge that has lost this much is not followed further

Nodes = NDArray[np.int32]


class PrefixTree:
    def __init__(self, sample: Sample) -> None:
        words = [reading.word for reading in sample.readings]
        letters, lengths = np.frombuffer(b"".join(words), np.uint8), np.array(list(map(len, words)))
        values, classes = np.unique(sample.mean, return_inverse=True)
        if len(values) > MAX_CLASSES:
            classes = (sample.mean > np.average(sample.mean, weights=sample.weight)).astype(np.int64)
        order, stops = np.argsort(lengths, kind="stable"), lengths.cumsum()
        used = order[np.cumsum(lengths[order]) * sample.n_labels <= MAX_TREE]
        self._child, self._words, ends = _grown(letters, stops[used] - lengths[used], stops[used], sample.n_labels)
        self._counts = np.zeros((len(self._child), classes.max() + 1))
        np.add.at(self._counts, (ends, classes[used]), 1)
        self._log_shares = np.log(np.bincount(classes) / len(classes))

    def merged(self, max_states: int, rng: np.random.Generator, *, trusting: bool) -> Factors:
        """Merges that are nearly as good as each other are chosen at random, so another call may do better. Unless
        it is `trusting` every score, the doubt is drawn too, since the true share is not known."""
        doubt = CERTAIN if trusting else math.exp(rng.uniform(*np.log(DOUBTS)))
        # Without a wide spread, each call makes the same early mistake.
        spread = rng.spawn(1)[0].uniform(0.2, 1) if trusting else 0.2
        luck = np.column_stack(
            [rng.uniform(1 - spread, 1 + spread, DRAWS), rng.normal(0, 0 if trusting else LUCK_NATS, DRAWS)]
        )
        tree = self._child.copy(), self._words.copy(), self._counts * math.log((1 - doubt) / doubt) + self._log_shares
        return (renumbered(_blue_fringe(*tree, self._log_shares, max_states, luck), 0),)


@kernel
def _grown(letters: NDArray[np.uint8], starts: Ints, stops: Ints, L: int) -> tuple[Nodes, Ints, Ints]:
    """Each node's children, the number of words through it, and the node where each word ends."""
    most = (stops - starts).sum() + 1
    child, words, ends, size = np.full((most, L), -1, np.int32), np.zeros(most, np.int64), np.empty_like(stops), 1
    for i in range(len(stops)):
        node = 0
        for label in letters[starts[i] : stops[i]]:
            if child[node, label] < 0:
                child[node, label] = size
                size += 1
            node = child[node, label]
            words[node] += 1
        ends[i] = node
    return child[:size], words[:size], ends


@kernel
def _blue_fringe(child: Nodes, words: Ints, fits: Floats, log_shares: Floats, max_states: int, luck: Floats) -> Ints:
    """`fits` [nodes, classes] is the log likelihood of each class, up to a constant for each word."""
    L, red, number = child.shape[1], [0], np.full(len(child), -1)
    number[0], log, drawn = 0, np.empty((2 * len(child) + 1, 3), np.int64), 0
    while True:
        fringe = [
            (-words[child[r, x]], r, x) for r in red for x in range(L) if child[r, x] >= 0 and number[child[r, x]] < 0
        ]
        if not fringe:
            break
        best, choice = -np.inf, (0, 0, 0)
        for _, parent, label in sorted(fringe)[:FRINGE]:
            own, into = -np.inf, 0
            for r in red:
                drawn = (drawn + 1) % len(luck)
                gain = _fold(child, words, fits, log_shares, (parent, label, r), log, False)
                gain = gain * luck[drawn, 0] + luck[drawn, 1]
                if gain > own:
                    own, into = gain, r
            if own < 0 and len(red) < max_states:  # every merge loses, so this is a new state
                choice = (parent, label, -1)
                break
            if own > best:
                best, choice = own, (parent, label, into)
        if choice[2] < 0:
            number[child[choice[0], choice[1]]] = len(red)
            red.append(child[choice[0], choice[1]])
        else:
            _fold(child, words, fits, log_shares, choice, log, True)
    table = np.empty((len(red), L), np.int64)
    for u, label in np.ndindex(len(red), L):
        table[u, label] = u if child[red[u], label] < 0 else number[child[red[u], label]]
    return table


@kernel
def _fold(
    child: Nodes, words: Ints, fits: Floats, log_shares: Floats, merge: tuple[int, int, int], log: Ints, keep: bool
) -> float:
    """Lead an edge to a red node and fold its subtree in. Returns the gain. `log` is both the queue and the record
    by which the merge is undone: a row is two nodes to join, or a node, -1 and the label of an edge that was added."""
    parent, edge, red = merge
    blue, child[parent, edge] = child[parent, edge], red
    log[0, 0], log[0, 1], done, size, gain = red, blue, 0, 1, 0.0
    while done < size and (keep or gain > -HOPELESS_NATS):
        into, node = log[done, 0], log[done, 1]
        done += 1
        if node < 0:
            continue
        before, own, after = -np.inf, -np.inf, -np.inf
        for c in range(len(log_shares)):
            before, own = max(before, fits[into, c]), max(own, fits[node, c])
            fits[into, c] += fits[node, c] - log_shares[c]
            after = max(after, fits[into, c])
        gain += (after - before - own) * (before > 0 and own > 0)
        words[into] += keep * words[node]
        for label in range(child.shape[1]):
            if child[node, label] >= 0:
                if child[into, label] < 0:
                    child[into, label] = child[node, label]
                    log[size, 0], log[size, 1], log[size, 2] = into, -1, label
                else:
                    log[size, 0], log[size, 1] = child[into, label], child[node, label]
                size += 1
    for row in range(size * (not keep) - 1, -1, -1):
        into, node = log[row, 0], log[row, 1]
        if node < 0:
            child[into, log[row, 2]] = -1
        elif row < done:
            for c in range(len(log_shares)):
                fits[into, c] -= fits[node, c] - log_shares[c]
    if not keep:
        child[parent, edge] = blue
    return gain

"""A rough machine from a long, hot walk that carries its rewards along in place of fitting them.

A step then only rereads the words that use a changed edge, and is about a hundred times as fast as one of `search`.
That buys what a short walk cannot afford. Edges are cheap at first, so the machine grows loose and full of spare
states, and may melt altogether. Edges then grow dear, and those stay that explain the scores.

More words make the walk colder, so that a machine with many edges holds together. They cost little time, since most
changes are given up after a few of them.
"""

import math

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.moves import renumbered
from nmrdp_agents.inference.sample import WORKING_WORDS, Sample
from nmrdp_agents.inference.sketch_walk import DRAWS, PAY, TARGET, UNITS, Scoring, Words, walk

STEPS = 24_000
EVIDENCE_NATS = 1.6  # what explaining the scores is worth, for each word. A small sample counts as WORKING_WORDS
EDGE_NATS = 0.25, 3.0  # an edge that is not a loop costs something between these at first, and the most at last
LEAST_NOISE = 0.05  # of the scores' deviation: a finer fit is left to the search


def sketch(
    start: MachineTables, data: Regression, scores: Floats, heeded: Bools, U: int, rng: np.random.Generator
) -> Ints:
    """Transitions of up to U states that explain `scores`, one for each reading of `data`. Labels that are not
    `heeded` loop."""
    sample, edges = data.sample, _packed(start.next_state[:, heeded], start.gains()[:, heeded], U)
    scores = scores - sample.weight @ scores / data.count
    squares = float(sample.weight @ scores**2 + sample.scatter.sum())
    least = max(data.noise**2 * data.count, LEAST_NOISE**2 * squares)
    if squares > least:
        words, worth = _spelled(sample, scores, heeded), EVIDENCE_NATS * max(len(sample), WORKING_WORDS)
        evidence = min(worth / math.log(squares / least), data.count / 2)
        prices = np.geomspace(math.exp(rng.uniform(*np.log(EDGE_NATS))), EDGE_NATS[1], STEPS)
        scoring = Scoring(data.count, squares, least, evidence, prices)
        walk(edges.ravel(), U, words, scoring, rng.random((STEPS, DRAWS), np.float32))
    table = np.arange(U).repeat(len(heeded)).reshape(U, -1)
    table[:, heeded] = (edges[:, 1:] & TARGET) // edges.shape[1]
    return renumbered(table, 0)


def _packed(targets: Ints, paid: Floats, U: int) -> Ints:
    """As the walk holds them."""
    width = targets.shape[1] + 1
    edges: Ints = np.arange(U).repeat(width).reshape(U, width) * width
    units = np.round(paid * UNITS / (np.abs(paid).max() or 1.0)).astype(np.int64)
    edges[: len(targets), 1:] = targets * width + units * PAY
    return edges


def _spelled(sample: Sample, scores: Floats, heeded: Bools) -> Words:
    """Shortest first, so that words read together end together."""
    labels, stops = sample.spelled()
    coded, N = (np.cumsum(heeded) * heeded)[labels], len(sample)
    lengths = np.diff(np.append(0, np.cumsum(coded > 0))[stops], prepend=0).reshape(-1, N)
    letters = np.zeros((*lengths.shape, lengths.max()), np.uint16)
    letters[np.arange(lengths.max()) < lengths[..., None]] = coded[coded > 0]
    letters, lengths = np.ascontiguousarray(letters[::-1].swapaxes(0, 1)), np.ascontiguousarray(lengths[::-1].T)
    order = np.argsort(lengths.sum(axis=1), kind="stable")
    return Words(letters[order], lengths[order], sample.weight[order], (sample.weight * scores)[order])

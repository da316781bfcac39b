"""A rough machine from a long, hot walk that carries its rewards along in place of fitting them.

A step then only rereads the words that use a changed edge, and is about a hundred times as fast as one of `search`.
That buys what a short walk cannot afford. The evidence counts for little and the prior for less, so the machine
stays loose and full of spare states until its true shape sets. Spare edges then grow dear, and melt away.
"""

import math

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from nmrdp_agents.inference.evidence import Regression
from nmrdp_agents.inference.moves import renumbered
from nmrdp_agents.inference.sample import Sample
from nmrdp_agents.inference.sketch_walk import DRAWS, STATES, TARGET, Scoring, Words, walk

EVIDENCE_NATS = 200.0, 400.0  # what explaining all the scores is worth, at first and at last
EDGE_NATS = 0.2, 1.5  # and what an edge costs if it is not a loop
LEAST_NOISE = 0.05  # of the scores' deviation: a finer fit is left to the search
STAGES = 32  # in which those prices change


def sketch(data: Regression, scores: Floats, heeded: Bools, steps: int, rng: np.random.Generator) -> Ints:
    """Transitions that explain `scores`, one for each reading of `data`. Labels that are not `heeded` loop."""
    sample, width = data.sample, int(heeded.sum()) + 1
    scores = scores - sample.weight @ scores / data.count
    squares = float(sample.weight @ scores**2 + sample.scatter.sum())
    least = max(data.noise**2 * data.count, LEAST_NOISE**2 * squares)
    table = np.arange(STATES).repeat(len(heeded)).reshape(STATES, -1)
    if squares > least:
        words, edges = _spelled(sample, scores, heeded), np.arange(STATES).repeat(width) * width
        worth = np.minimum(np.geomspace(*EVIDENCE_NATS, STAGES) / math.log(squares / least), data.count / 2)
        for evidence, price in zip(worth, np.geomspace(*EDGE_NATS, STAGES), strict=True):
            draws = rng.random((steps // STAGES, DRAWS), np.float32)
            walk(edges, words, Scoring(data.count, squares, least, evidence, price), draws)
        table[:, heeded] = (edges & TARGET).reshape(STATES, width)[:, 1:] // width
    return renumbered(table, 0)


def _spelled(sample: Sample, scores: Floats, heeded: Bools) -> Words:
    """Shortest first, so that words read together end together."""
    sides = [(reading.less, reading.word) for reading in sample.readings]
    if not any(less for less, _ in sides):
        words = [word for _, word in sides]
    else:
        words = [word for both in sides for word in both]
    code = np.cumsum(heeded) * heeded
    coded = [code[np.frombuffer(word, np.uint8)] for word in words]
    lengths, joined = np.array(list(map(np.count_nonzero, coded))).reshape(len(sample), -1), np.concatenate(coded)
    letters = np.zeros((*lengths.shape, lengths.max()), np.uint16)
    letters[np.arange(lengths.max()) < lengths[..., None]] = joined[joined > 0]
    order = np.argsort(lengths.sum(axis=1), kind="stable")
    return Words(letters[order], lengths[order], sample.weight[order], (sample.weight * scores)[order])

"""The chain of labels that goes best with what a machine leaves unexplained.

A faint reward for a word of five labels is out of a walk's reach: every machine on the way costs more than it explains.
There are far fewer chains than machines, so less evidence singles one out. They are also far quicker to try, as a word
is held as one bit mask for each label, and a link is matched by one addition.

A chain is some labels in turn, with gaps allowed. A label that `breaks` it sends it back to its beginning, or ends it
for good if it is `anchored` at the start of the word. A label may always repeat the link before it.

The masks follow every partial match at once, and a chain's table only one. So the masks may pass a word that the table
does not: they screen chains, and it is the table that is then fitted.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.kernels import kernel, vector_kernel
from nmrdp_agents.inference.moves import renumbered
from nmrdp_agents.inference.sample import Sample

BITS = 64  # so many of a word's heeded labels are read
MAX_STEPS = 16_000  # this limits the time where there are very many labels
DRAWS = 4  # uniform numbers for one step
INSERT, DELETE, REPLACE, BREAK, ANCHOR = range(5)

Masks = NDArray[np.uint64]


class Chain(NamedTuple):
    links: Ints
    breaks: Bools
    anchored: bool

    def table(self, repeats: bool) -> Ints:
        """Its transitions. Once done, it either starts again or stays done."""
        end = len(self.links)
        table = np.arange(end + 1).repeat(len(self.breaks)).reshape(end + 1, -1)
        for done, link in enumerate(self.links):
            table[done, self.breaks] = end if self.anchored else np.flatnonzero(self.breaks) == self.links[0]
            if done:
                table[done, self.links[done - 1]] = done
            table[done, link] = (done + 1) % end if repeats else done + 1
        return renumbered(table, 0)


def likeliest_chain(
    sample: Sample, errors: Floats, heeded: Bools, steps: int, prior_weight: float, rng: np.random.Generator
) -> tuple[Chain, float]:
    """Also returns its evidence less the nats that name it. `errors` are in deviations of one score."""
    masks = _masks(*sample.spelled(), heeded)
    pulls = sample.weight * (errors - np.average(errors, weights=sample.weight))
    draws = rng.random((min(steps, MAX_STEPS), DRAWS))
    return _walk(masks, np.flatnonzero(heeded), sample.weight, pulls, prior_weight, draws)


@kernel
def _masks(labels: NDArray[np.uint8], stops: Ints, heeded: Bools) -> Masks:
    """Where each label stands in each word [L, N]."""
    masks, start = np.zeros((len(heeded), len(stops)), np.uint64), 0
    for n, stop in enumerate(stops):
        place = 0
        for label in labels[start:stop]:
            if heeded[label] and place < BITS:
                masks[label, n] |= np.uint64(1) << np.uint64(place)
                place += 1
        start = stop
    return masks


@kernel
def _walk(
    masks: Masks, letters: Ints, weight: Floats, pulls: Floats, prior_weight: float, draws: Floats
) -> tuple[Chain, float]:
    here = best = Chain(letters[:1].copy(), np.zeros(len(masks), np.bool_), False)
    height, gain = -np.inf, -np.inf
    for drawn in draws:
        trial = _changed(here, letters[int(drawn[0] * len(letters))], drawn)
        evidence = _evidence(_ends(masks, trial), weight, pulls)
        nats = len(trial.links) * math.log(2 * len(letters)) + trial.breaks.sum() * math.log(2)
        if evidence - nats > gain:
            best, gain = trial, evidence - nats
        if evidence - prior_weight * nats > height + math.log(drawn[3]):
            here, height = trial, evidence - prior_weight * nats
    return best, gain


@kernel
def _changed(chain: Chain, label: int, draws: Floats) -> Chain:
    links, breaks, move = list(chain.links), chain.breaks.copy(), int(draws[1] * (ANCHOR + 1))
    if move == INSERT:
        links.insert(int(draws[2] * (len(links) + 1)), label)
    elif move == DELETE and len(links) > 1:
        links.pop(int(draws[2] * len(links)))
    elif move == REPLACE:
        links[int(draws[2] * len(links))] = label
    elif move == BREAK:
        breaks[label] = not breaks[label]
    return Chain(np.array(links), breaks, chain.anchored != (move == ANCHOR))


@kernel
def _ends(masks: Masks, chain: Chain) -> Masks:
    """Where the chain ends in each word. A bit that is added to a run of ones is carried to the place after it."""
    one, breaking = np.uint64(1), np.zeros(masks.shape[1], np.uint64)
    ends: Masks = masks[chain.links[0]].copy()
    for label in np.flatnonzero(chain.breaks):
        for n in range(len(ends)):
            breaking[n] |= masks[label, n]
    if chain.anchored:
        for n in range(len(ends)):
            ends[n] &= ~(breaking[n] | ends[n]) + one
    for i in range(1, len(chain.links)):
        before, link = masks[chain.links[i - 1]], masks[chain.links[i]]
        for n in range(len(ends)):
            waiting, after = ~((breaking[n] & ~before[n]) | link[n]), ends[n] << one
            ends[n] = ((waiting + (after & waiting)) | after) & link[n]
    return ends


@vector_kernel
def _evidence(ends: Masks, weight: Floats, pulls: Floats) -> float:
    """The gain in log likelihood from paying the words that hold the chain. The words taken off come last in `ends`."""
    N, count, total, squares, pull = len(weight), 0.0, 0.0, 0.0, 0.0
    less, taken = ends[-N:], np.uint64(len(ends) > N)
    for n in range(N):
        held = (1.0 if ends[n] else 0.0) - (1.0 if less[n] * taken else 0.0)
        count, total = count + weight[n], total + weight[n] * held
        squares, pull = squares + weight[n] * held * held, pull + pulls[n] * held
    return max(pull, 0.0) ** 2 / (2 * (squares - total**2 / count) + 1)

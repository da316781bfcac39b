"""A word to act out, as a reward machine, so that the ordinary planner finds the policy for it."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables


class Probe(NamedTuple):
    """Each letter of `word` is worth its `pay` when it comes in turn, starting from the machine's `state`, or at
    once if that is -1. Meanwhile any other label costs what `stray` [L] says."""

    state: int
    word: Ints
    pay: Floats
    stray: Floats


def with_probe(probe: Probe, machine: MachineTables, lenient: Bools) -> MachineTables:
    """Pays what `machine` does, and what the probe does. Its states pair the letters done with a state of `machine`.

    A stray label that moves the machine ends the probe, unless `lenient` [L] allows it. That keeps the pairs few.
    """
    next_state, origin, paid = _product(probe, machine.next_state, lenient)
    return MachineTables(next_state, machine.reward[:, origin] + paid, machine.final[origin])


@kernel
def _product(probe: Probe, moves: Ints, lenient: Bools) -> tuple[Ints, Ints, Floats]:
    (U, L), length = moves.shape, len(probe.word)
    number, pairs = np.full((length + 1, U), -1), [(0, 0)]
    next_state, paid = np.empty((number.size, L), np.int64), np.zeros((number.size, L))
    number[0, 0], at = 0, 0
    while at < len(pairs):
        done, u = pairs[at]
        for label in range(L):
            after, target = done, moves[u, label]
            if done < length and (done > 0 or probe.state in (u, -1)):
                if label == probe.word[done]:
                    after, paid[at, label] = done + 1, probe.pay[done]
                else:
                    waits = target == u or lenient[label] or (done == 0 and probe.state >= 0)
                    after, paid[at, label] = done if waits else length, -probe.stray[label]
            if number[after, target] < 0:
                number[after, target] = len(pairs)
                pairs.append((after, target))
            next_state[at, label] = number[after, target]
        at += 1
    return next_state[:at], np.array([u for _, u in pairs]), paid[:at]

"""How often each short string of labels was seen from each state, and what a word would add to that."""

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.kernels import kernel
from nmrdp_agents.hidden.past import Spelled

LONGEST_STRING = 4
SLOTS = 2**18 - 5  # strings are counted by their hash

Tally = NDArray[np.int32]


@kernel
def _slot(state: int, word: Ints, start: int, stop: int) -> int:
    slot = state
    for i in range(start, stop):
        slot = (slot * 8209 + word[i] + 1) * 257 % SLOTS
    return slot


@kernel
def _note(tally: Tally, states: Ints, word: Ints, stop: int, times: int) -> None:
    for start in range(max(stop - LONGEST_STRING, 0), stop):
        tally[_slot(states[start], word, start, stop)] += times


@kernel
def count_strings(tally: Tally, table: Ints, spelled: Spelled, heeded: Bools) -> None:
    word, states = np.empty(spelled.shape[1], np.int64), np.empty(spelled.shape[1], np.int64)
    for labels in spelled:
        state, length = 0, 0
        for label in labels:
            if heeded[label]:
                word[length], states[length] = label, state
                length += 1
                _note(tally, states, word, length, 1)
            state = table[state, label]


@kernel
def tested_weights(tally: Tally, table: Ints, word: Ints, n_letters: int, doubt: float) -> Floats:
    """For the word begun in each state, the weight [U, length] of the open strings that end at each of its letters.
    One that was never seen counts `doubt` times."""
    weights, states = np.zeros((len(table), len(word))), np.empty(len(word) + 1, np.int64)
    for u in range(len(table)):
        states[0] = u
        for i in range(len(word)):
            for start in range(max(i + 1 - LONGEST_STRING, 0), i + 1):
                seen = tally[_slot(states[start], word, start, i + 1)]
                weights[u, i] += (1 / (1 + seen) if seen else doubt) / n_letters ** (i + 1 - start)
            states[i + 1] = table[states[i], word[i]]
            _note(tally, states, word, i + 1, 1)
        for i in range(len(word)):
            _note(tally, states, word, i + 1, -1)
    return weights

"""How often each short string of labels was seen from each state, and words that test the rare ones."""

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.kernels import kernel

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
def count_strings(tally: Tally, table: Ints, spelled: NDArray[np.uint8], is_background: Bools) -> None:
    word, states = np.empty(spelled.shape[1], np.int64), np.empty(spelled.shape[1], np.int64)
    for labels in spelled:
        state, length = 0, 0
        for label in labels:
            if not is_background[label]:
                word[length], states[length] = label, state
                length += 1
                _note(tally, states, word, length, 1)
            state = table[state, label]


@kernel
def testing_words(tally: Tally, table: Ints, letters: Ints, luck: Floats) -> tuple[Ints, Floats]:
    """A word from each state, and the weight that each of its letters tests. Letters are taken greedily, with luck."""
    U, length, L = luck.shape
    words, weights, states = np.empty((U, length), np.int64), np.zeros((U, length)), np.empty(length + 1, np.int64)
    for u in range(U):
        word, states[0] = words[u], u
        for i in range(length):
            best, chosen = -1.0, 0
            for k in range(L):
                word[i], weight = letters[k], 0.0
                for start in range(max(i + 1 - LONGEST_STRING, 0), i + 1):
                    still_open = 1 / (1 + tally[_slot(states[start], word, start, i + 1)])
                    weight += still_open / L ** (i + 1 - start)
                if weight * luck[u, i, k] > best:
                    best, chosen, weights[u, i] = weight * luck[u, i, k], letters[k], weight
            word[i], states[i + 1] = chosen, table[states[i], chosen]
            _note(tally, states, word, i + 1, 1)
        for i in range(length):
            _note(tally, states, word, i + 1, -1)
    return words, weights

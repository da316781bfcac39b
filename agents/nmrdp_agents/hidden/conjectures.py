"""What is still open about a hidden machine, and the probe that would settle the most of it.

A conjecture says that some short string of labels, begun in some state of the likeliest machine, pays or leads to a
reward that the machine does not foresee. A string of j out of L labels has the weight L^-j, and 1 / (1 + n) of that
once it has been seen n times. A probe pays for each letter the weight that it would test, times a stake. The planner
weighs that against the reward it would forgo: a probe that costs nothing is always made, and a dear one only in part.

The worst mistake is to settle for a small prize in a small machine. So the states share one stake, and strings that
were never seen count for more while the best prize is far below the top of the reward range.

A probe tours some of the labels in a random order, round and round, with gaps allowed. That holds several times as
many strings as a random word. It shuns the other labels, since any of them may be a trap or undo what was done.
"""

import numpy as np

from gym_nmrdp.arrays import Ints
from gym_nmrdp.machine import MachineTables
from nmrdp_agents.hidden.background import heeded_labels
from nmrdp_agents.hidden.past import Past
from nmrdp_agents.hidden.prizes import Prizes
from nmrdp_agents.hidden.probes import Probe
from nmrdp_agents.hidden.tally import LONGEST_STRING, SLOTS, count_strings, tested_weights
from nmrdp_agents.protocol import Setting

LONGEST_WORD = 16
STAKE = 5000.0  # in spans, times the share of the run left over the episodes played
STRINGS_A_SPAN = 25  # with few labels it is less: a span for so many strings that are two labels too long to count
VARIED = 1 / 3  # the share of probes that vary a good episode


class Conjectures:
    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self._setting, self._rng = setting, rng
        self._heeded = heeded_labels(setting)
        self._letters = np.flatnonzero(self._heeded)
        self._table, self._counted = np.zeros((0, 0), np.int64), 0

    def probe(self, machine: MachineTables, past: Past) -> Probe:
        setting, rng, table = self._setting, self._rng, machine.next_state
        self._count(table, past)
        shunned, toured = self._shunned_and_toured()
        word = self._tour(toured)
        doubt = Prizes.of(machine, setting, self._heeded).doubt()
        weights = tested_weights(self._tally, table, word, len(self._letters), doubt)
        state = int((weights.sum(axis=1) / self._picked).argmax())
        self._picked[state] += 1  # a state that is picked in vain, as one out of reach is, must make way for the others
        pay = self._stake(machine, len(past)) * weights[state]
        if rng.random() < VARIED:
            varied = self._varied(_without_idling(good_word(past, rng), table))
            state, word = -1, np.append(varied, word[len(varied) :])
            pay = np.append(np.full(len(varied), pay.mean()), pay[len(varied) :])
        pay = np.minimum(pay, 1.0)  # a span is all that a step can be worth
        stray = np.zeros(setting.n_labels)
        stray[shunned] = pay.max()
        return Probe(state, word, pay, stray)

    def _stake(self, machine: MachineTables, played: int) -> float:
        """For one state. The states share the chance that something is hidden."""
        whole = min(len(self._letters) ** (LONGEST_STRING + 2) / STRINGS_A_SPAN, STAKE)
        left = max(1 - played / self._setting.episodes, 1 / self._setting.episodes)  # a caller may play on past the end
        return whole * left / (played + 1) / len(machine.next_state)

    def _shunned_and_toured(self) -> list[Ints]:
        return np.split(self._rng.permutation(self._letters), [self._rng.integers(len(self._letters) // 2 + 1)])

    def _tour(self, letters: Ints) -> Ints:
        """Half of the tours linger on some letters, in case they are counted."""
        stays = self._rng.geometric(min(0.5 + self._rng.random(), 1), LONGEST_WORD)
        return np.resize(letters, LONGEST_WORD).repeat(stays)[: min(LONGEST_WORD, self._setting.horizon)]

    def _count(self, table: Ints, past: Past) -> None:
        """How often each string was seen, and each state picked. A new machine starts both counts afresh."""
        if not np.array_equal(table, self._table):
            self._table, self._counted = table, 0
            self._tally, self._picked = np.zeros(SLOTS, np.int32), np.ones(len(table))
        count_strings(self._tally, table, past.spelled[self._counted :], self._heeded)
        self._counted = len(past)

    def _varied(self, good: bytes) -> Ints:
        """With a short string left out or repeated: does it matter, and do more of it pay?"""
        rng, labels = self._rng, np.frombuffer(good, np.uint8).astype(np.int64)
        word = labels[self._heeded[labels]]
        start = rng.integers(len(word) // 2 + 1)
        stop, times = start + rng.integers(1, LONGEST_STRING), rng.geometric(1 / LONGEST_STRING) - 1
        return np.concatenate([word[:start], np.tile(word[start:stop], times), word[stop:]])[: self._setting.horizon]


def good_word(past: Past, rng: np.random.Generator) -> bytes:
    """One with one of the highest totals."""
    rank = min(rng.geometric(1 / LONGEST_STRING), len(past))
    # A copy: a profiler may hold on to a view, and the original could not then grow.
    return past.spelled[np.argpartition(np.array(past.totals), -rank)[-rank]].tobytes() if rank else b""


def _without_idling(word: bytes, table: Ints) -> bytes:
    """Less the labels that repeat the one before and leave the machine where it is."""
    kept, state = bytearray(), 0
    for label in word:
        if table[state, label] != state or kept[-1:] != bytes([label]):
            kept.append(label)
        state = table[state, label]
    return bytes(kept)

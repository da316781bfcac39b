"""Experiments that look for rewards which no machine in the posterior foresees.

A probe is a word to act out and a set of labels to shun meanwhile. It becomes a reward machine, so the ordinary
planner finds the policy for it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Bools, Ints
from gym_nmrdp.machine import MachineTables, automata
from nmrdp_agents.protocol import Setting

CONTEXT = 4  # novelty counts the strings of up to this many letters
START = -1
MAX_LETTERS = 16
SHUN_COST, HURRY_COST = 0.6, 0.01  # a step's, where a letter of the word pays 1
BACKGROUND_RATIO, BACKGROUND_LETTER = 1.5, 0.03


class Probe(NamedTuple):
    word: list[int]
    shunned: Bools


def background_label(setting: Setting) -> int | None:
    """A label that the labelling gives far more often than any other, such as a grid's empty cell."""
    shares = np.bincount(setting.labelling.table.ravel(), minlength=setting.n_labels)
    return int(shares.argmax()) if len(shares) > 2 and shares.max() > BACKGROUND_RATIO * np.sort(shares)[-2] else None


class Prober:
    """Its words mostly skip the background label."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self._rng, self._n_labels, self._horizon = rng, setting.n_labels, setting.horizon
        self._background, shown = background_label(setting), np.unique(setting.labelling.table).tolist()
        self._letters: list[int] = [label for label in shown if label != self._background] or shown
        self._tried: Counter[tuple[int, ...]] = Counter()

    def record(self, labels: Sequence[int]) -> None:
        """Count the strings in a word that was seen, or attempted: impossible ones must lose their appeal too."""
        word = [START, *(label for label in labels if label != self._background)]
        for length in range(1, CONTEXT + 1):
            self._tried.update(zip(*(word[i:] for i in range(length)), strict=False))

    def novel(self, next_state: Ints, long: bool) -> Probe:
        """Half of these first lead the machine `next_state` to a random state, to see what follows there."""
        rng, longest = self._rng, min(MAX_LETTERS, self._horizon)
        ways = [spell for _, _, spell in automata.joint_states(next_state, next_state)]
        word = ways[rng.integers(len(ways))]() if rng.random() < 0.5 else []
        length = longest if long or rng.random() < 0.3 else min(len(word) + int(rng.integers(2, 7)), longest)
        while len(word) < length:
            word.append(self._novel_letter([START, *word]))
        if rng.random() < 0.15:  # counting, or a loop whose reward adds up
            word = (word[: rng.integers(1, 5)] * longest)[:longest]
        self.record(word)
        return Probe(word, self._shunned(rng.choice([0.0, 0.5, 1.0], p=[0.25, 0.25, 0.5])))

    def replay(self, labels: Sequence[int]) -> Probe:
        """An episode again, perhaps less some letters, to see which of them mattered."""
        letters = np.array([label for label in labels if label != self._background], dtype=np.int64)
        kept = self._rng.random(len(letters)) >= self._rng.choice([0.0, 0.15, 0.3])
        return Probe(letters[kept].tolist(), self._shunned(1.0))

    def _novel_letter(self, word: list[int]) -> int:
        if self._background is not None and self._rng.random() < BACKGROUND_LETTER:
            return self._background
        appeal = np.array([sum(self._novelties(word, letter)) for letter in self._letters]) ** 3
        return self._letters[int(self._rng.choice(len(appeal), p=appeal / appeal.sum()))]

    def _novelties(self, word: list[int], letter: int) -> Iterator[float]:
        for length in range(min(CONTEXT, len(word) + 1)):
            yield (1 + self._tried[*word[len(word) - length :], letter]) ** -0.5

    def _shunned(self, share: float) -> Bools:
        return np.isin(np.arange(self._n_labels), self._letters) & (self._rng.random(self._n_labels) < share)


def then_exploit(probe: Probe, draw: MachineTables, horizon: int) -> MachineTables:
    """A machine that pays for each next letter of the probe, and after the last for what `draw` pays for.

    Its states are the reachable pairs of letters done and state of `draw`.
    """
    word, moves = probe.word, draw.next_state.tolist()

    def successors(state: tuple[int, int]) -> list[tuple[int, int]]:
        done, u = state
        return [(done + (done < len(word) and word[done] == label), v) for label, v in enumerate(moves[u])]

    states, next_state = automata.explore((0, 0), successors)
    done, u = np.array(states).T
    probing = np.where(done[next_state] > done[:, None], 1.0, -SHUN_COST * probe.shunned) - HURRY_COST
    scale = 0.5 / (horizon * np.abs(draw.reward).max() + np.abs(draw.final).max() or 1.0)  # all below one letter
    reward = np.where(done[:, None] < len(word), probing, scale * draw.reward[:, u])
    return MachineTables(next_state, reward, scale * draw.final[u])

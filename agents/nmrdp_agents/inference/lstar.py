"""AALpy's L*, taught by recorded traces. What they do not answer comes back as a list of words to try."""

import contextlib
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
lazy from aalpy.learning_algs import run_Lstar

from gym_nmrdp.machine import RewardMachine
from nmrdp_agents.inference.mealy import Trace, tables

BATCH = 24  # open questions that end a pass

Word = tuple[int, ...]


class Answers:
    """What the last letter of each word seen has paid.

    Few worlds can produce a given word exactly, so a word that was not seen is answered by one that differs only in
    its `filler` labels, the last letter aside.
    """

    def __init__(self, filler: int | None) -> None:
        self._filler = filler
        self._exact: dict[Word, float] = {}
        self._similar: dict[Word, float] = {}

    def add(self, trace: Trace) -> None:
        labels, rewards = trace
        for h, reward in enumerate(rewards):
            self._exact[labels[: h + 1]] = reward
            self._similar.setdefault(self.essence(labels[: h + 1]), reward)

    def essence(self, word: Word) -> Word:
        return (*(label for label in word[:-1] if label != self._filler), word[-1])

    def get(self, word: Word) -> float | None:
        return self._exact[word] if word in self._exact else self._similar.get(self.essence(word))


class _PassEnds(Exception):
    pass


class Pass:
    """One run of L* from the start. `machine` is its latest hypothesis, and `open` the words that it had to guess.

    Those, and the words in `given_up`, pay `default[last label]`. The counterexamples come from `traces`.
    """

    def __init__(
        self,
        answers: Answers,
        traces: Sequence[Trace],
        default: Sequence[float],
        given_up: Collection[Word],
        max_states: int,
    ) -> None:
        self._answers, self._default, self._given_up, self._max_states = answers, default, given_up, max_states
        self._labels, self._rewards = (np.array(column) for column in zip(*traces, strict=True))
        self.machine: RewardMachine | None = None
        self.open: list[Word] = []
        self.num_queries = self.num_steps = 0  # AALpy reads these
        self._queries_left = 50 * max_states * len(default) ** 2
        with contextlib.suppress(_PassEnds):
            run_Lstar(
                list(range(len(default))),
                self,
                self,
                "mealy",
                cache_and_non_det_check=False,
                all_prefixes_in_obs_table=False,
                print_level=0,
            )

    def query(self, word: Word) -> list[float]:
        """A membership query. With these settings L* reads only the last output."""
        self._queries_left -= 1
        answer, essence = self._answers.get(word), self._answers.essence(word)
        if answer is None and essence not in self._given_up and essence not in self.open:
            self.open.append(essence)
        if len(self.open) >= BATCH or self._queries_left < 0:
            raise _PassEnds
        return [self._default[word[-1]] if answer is None else answer]

    def find_cex(self, hypothesis: Any) -> Word | None:
        """An equivalence query: the shortest prefix of a trace on which the hypothesis is wrong."""
        if self.open or len(hypothesis.states) > self._max_states:
            raise _PassEnds
        self.machine = machine = RewardMachine(*tables(hypothesis, len(self._default)))
        states, wrong = np.zeros(len(self._labels), dtype=np.int64), []
        for h, (labels, rewards) in enumerate(zip(self._labels.T, self._rewards.T, strict=True)):
            wrong += [tuple(x) for x in self._labels[machine.reward[states, labels] != rewards, : h + 1].tolist()]
            states = machine.next_state[states, labels]
        return min(wrong, key=lambda word: len(self._answers.essence(word)), default=None)

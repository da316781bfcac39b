"""A hypothesis of the hidden machine from per-step rewards, kept up to date by EDSM or by L*."""

import itertools
from collections import Counter, deque
from typing import Protocol

import numpy as np

from gym_nmrdp.machine import RewardMachine
from nmrdp_agents.hidden.background import background_label
from nmrdp_agents.inference.lstar import Answers, Pass, Word
from nmrdp_agents.inference.mealy import Trace, merge_states
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting

MAX_STATES = 48  # a larger hypothesis is not adopted
GROWTH = 0.1  # a contradiction is acted on once the number of episodes has grown by this share
COUNTEREXAMPLES, OTHER_TRACES = 150, 50  # the latest are kept
TRIES, ANSWERING_EPISODES = 8, 2000
INSTEAD = "Use machine-psrl, which fits by least squares"


class MachineLearner(Protocol):
    machine: RewardMachine

    def question(self) -> Word | None:
        """A word that the next episode should act out."""

    def record(self, episode: Episode) -> None:
        """`machine` may be another object afterwards."""


class Experience:
    """The traces worth keeping, and when it is time to learn from them again."""

    def __init__(self, setting: Setting) -> None:
        if setting.noise:
            raise DoesNotFit(f"EDSM and L* need exact rewards, but the noise is {setting.noise:g}. {INSTEAD}")
        self._counterexamples, self._others = deque[Trace](maxlen=COUNTEREXAMPLES), deque[Trace](maxlen=OTHER_TRACES)
        self._paid, self._centre = [Counter[float]() for _ in range(setting.n_labels)], setting.centre
        self.episodes, self._learned_at, self._contradicted = 0, 0, False

    @property
    def traces(self) -> list[Trace]:
        return [*self._counterexamples, *self._others]

    @property
    def usual_rewards(self) -> list[float]:
        """What each label has paid most often."""
        return [max(paid, key=paid.__getitem__, default=self._centre) for paid in self._paid]

    def record(self, episode: Episode, machine: RewardMachine, steps: int) -> tuple[Trace, bool]:
        """Returns the first `steps` as a trace, and whether it contradicts the machine."""
        labels, rewards, states = episode.labels, episode.step_rewards(), episode.memory_states(machine.next_state)
        expected = machine.reward[states[:-1], labels]
        expected[-1] += machine.final[states[-1]]
        wrong = bool((np.abs(expected - rewards) > 1e-12 * (np.abs(expected) + np.abs(rewards)))[:steps].any())
        trace = tuple(labels[:steps].tolist()), tuple(rewards[:steps].tolist())
        (self._counterexamples if wrong else self._others).append(trace)
        for label, reward in zip(labels[:-1].tolist(), rewards.tolist(), strict=False):
            self._paid[label][reward] += 1
        self.episodes, self._contradicted = self.episodes + 1, self._contradicted or wrong
        if self.episodes.bit_count() == 1:  # L* may go on asking questions, and so never take a turn
            self._refuse_conflicts()
        return trace, wrong

    def take_turn(self) -> bool:
        """True if a contradiction is waiting and its time has come."""
        due = self._contradicted and self.episodes >= self._learned_at * (1 + GROWTH)
        if due:
            self._learned_at, self._contradicted = self.episodes, False
            self._refuse_conflicts()
        return due

    def _refuse_conflicts(self) -> None:
        for (labels, rewards), (others, paid) in itertools.pairwise(sorted(self.traces)):
            for h, reward in enumerate(rewards):
                if labels[h] != others[h]:
                    break
                if reward != paid[h]:
                    raise DoesNotFit(
                        f"the labels {list(labels[: h + 1])} paid {reward:g} in one episode and {paid[h]:g} in "
                        f"another, but EDSM and L* need rewards that depend on the labels alone. {INSTEAD}"
                    )


class EDSMLearner:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._experience, self.machine = setting, Experience(setting), _blank(setting)

    def question(self) -> None:
        return None

    def record(self, episode: Episode) -> None:
        experience = self._experience
        experience.record(episode, self.machine, self._setting.horizon)
        if experience.take_turn():
            found = merge_states(experience.traces, self._setting.n_labels, experience.usual_rewards)
            self.machine = found if found.n_states <= MAX_STATES else self.machine


class LStarLearner:
    """The last step is left out: it pays `final` too, and only words of length H could ask about that."""

    def __init__(self, setting: Setting) -> None:
        self._steps, self._experience, self.machine = setting.horizon - 1, Experience(setting), _blank(setting)
        self._answers, self._open = Answers(background_label(setting)), list[Word]()
        self._tries, self._given_up = 0, set[Word]()
        self._asked = False

    def question(self) -> Word | None:
        self._asked = bool(self._open)
        return self._open[0] if self._open else None

    def record(self, episode: Episode) -> None:
        trace, wrong = self._experience.record(episode, self.machine, self._steps)
        if wrong or self._asked or self._experience.episodes <= ANSWERING_EPISODES:
            self._answers.add(trace)
        if self._open:
            self._review_questions()
            if not self._open:
                self._learn()
        elif self._experience.take_turn():
            self._given_up.clear()  # the dynamics are better known by now
            self._learn()

    def _review_questions(self) -> None:
        first, self._tries, self._asked = self._open[0], self._tries + self._asked, False
        if self._tries >= TRIES:
            self._given_up.add(first)
        self._open = [word for word in self._open if self._answers.get(word) is None and word not in self._given_up]
        self._tries *= first in self._open

    def _learn(self) -> None:
        experience = self._experience
        for trace in experience.traces:
            self._answers.add(trace)
        found = Pass(self._answers, experience.traces, experience.usual_rewards, self._given_up, MAX_STATES)
        self._open = found.open
        if found.machine is not None and not found.machine.equivalent(self.machine):
            self.machine = found.machine


def _blank(setting: Setting) -> RewardMachine:
    return RewardMachine(np.zeros((1, setting.n_labels)), np.full((1, setting.n_labels), setting.centre))

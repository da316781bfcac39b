"""Finds a hidden machine's transitions with short experiments, and then runs `ts` on them with theory constants.

Knows: the dynamics. Needs only totals. Nothing in it is tuned.
Guarantee (Theorem E in docs/theory.md): its expected regret is polynomial in the sizes and the number of tests, and
grows as sqrt(K) up to logarithms, if its options are true of the task. `nmrdp_baselines.separation` says if they are.
Half of delta goes to the experiments, and half to `ts`.
Departures: a word that the world spells with chance below 1 / sqrt(K) is given up, and its tests tell nothing apart.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.machine import MachineTables, RewardMachine
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import World
from nmrdp_agents.hidden.background import background_label
from nmrdp_agents.hidden.residuals import ROUNDING, ResidualTable, Scores, words_up_to
from nmrdp_agents.planners.steering import TIE_BREAK, Word, steer
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting, Structure
from nmrdp_agents.ts import ThompsonSampling

WORDS_AT_ONCE = 32  # a slip then often spells another word that is wanted
MAX_WEIGHTS = 2048


def neutral_labels(setting: Setting, neutral: int | Sequence[int] | None) -> frozenset[int]:
    if neutral is None and (neutral := background_label(setting)) is None:
        raise DoesNotFit("probe-ts needs a neutral label, and none here is a background one: name it with neutral=")
    listed = neutral if isinstance(neutral, list | tuple) else [neutral]
    return frozenset(checks.integer("neutral", label, 0, setting.n_labels - 1) for label in listed)


class ProbingThompson:
    """Its options are its assumptions.

    `neutral` is a label, or a list of them, that changes no state and pays nothing: by default the background one.
    Any two states differ by `margin` or more in what some word of up to `test_length` other labels adds to the return.
    The default margin is K^(-1/4) of the range of a step's reward. With no noise it finds smaller differences too.
    """

    reads = "totals"

    def __init__(
        self,
        setting: Setting,
        dynamics: World,
        rng: np.random.Generator,
        *,
        neutral: int | Sequence[int] | None = None,
        test_length: int = 2,
        margin: float | None = None,
        delta: float = 0.05,
    ) -> None:
        setting.refuse_discount("probe-ts")
        self._setting, self._dynamics, self._rng = setting, dynamics, rng
        self._neutral, self._delta = neutral_labels(setting, neutral), checks.number("delta", delta, 0, 1, strict=True)
        letters = [label for label in dynamics.shown_labels.tolist() if label not in self._neutral]
        tests = words_up_to(letters, checks.integer("test_length", test_length, 1, 1000))
        spans = (
            setting.episodes**-0.25
            if margin is None
            else checks.number("margin", margin, 0, strict=True) / setting.span
        )
        self.scores = Scores(len(letters), setting.total_noise, delta / 2)
        self.table = ResidualTable(self.scores, letters, tests, spans, max(1, MAX_WEIGHTS // (setting.n_labels + 1)))
        self.probes: list[Episode] = []
        self._wanted: list[Word] = []
        self._warned = False
        self._believe(self.table.next_state(setting.n_labels))
        self._plan_probe()

    def plan(self) -> Policy:
        return self._probe if self._wanted else self._exploiter.plan()

    def update(self, episode: Episode) -> None:
        self._exploiter.update(episode)
        if not self._wanted:
            return
        self.probes.append(episode)
        word = tuple(label for label in episode.labels.tolist() if label not in self._neutral)
        score = self._setting.scaled_total(episode.total)
        if not (self._setting.noise or self._warned) and abs(self.scores.means.get(word, score) - score) > ROUNDING:
            self._warned = True
            cause = "two episodes that differ only in neutral labels had different returns"
            warnings.warn(f"the guarantee of probe-ts does not hold here: {cause}", checks.TaskWarning, stacklevel=2)
        self.scores.record(word, score)
        if word in self._wanted:
            self._wanted.remove(word)
            self._plan_probe()

    @property
    def learned_machine(self) -> RewardMachine:
        """The best guess so far, if the experiments are not over."""
        next_state, reward, final = self._estimate()
        span, centre = self._setting.span, self._setting.centre
        return RewardMachine(next_state, reward[0] * span + centre, final * span)

    def _estimate(self) -> MachineTables:
        model = self._exploiter.model
        return model.features.machine(model.ridge.estimate())

    def _believe(self, next_state: Ints) -> None:
        told = self._setting, Structure(next_state, "nothing"), self._dynamics, self._rng
        self._exploiter = ThompsonSampling(*told, constants="theory", delta=self._delta)
        for episode in self.probes:
            self._exploiter.update(episode)

    def _plan_probe(self) -> None:
        """Leaves no word wanted once the table is complete."""
        setting = self._setting
        while True:
            if len(self._wanted) <= WORDS_AT_ONCE // 2:
                self._wanted = self.table.wanted()[:WORDS_AT_ONCE]
                next_state = self.table.next_state(setting.n_labels)
                if not np.array_equal(next_state, self._exploiter.model.features.next_state):
                    self._believe(next_state)
            if not self._wanted:
                return
            self._probe, chance = steer(self._dynamics, setting.horizon, self._neutral, self._wanted, self._estimate())
            if chance >= setting.episodes**-0.5 - 2 * TIE_BREAK:
                return
            self.scores.out_of_reach.update(self._wanted)
            self._wanted = []

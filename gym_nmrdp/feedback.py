"""What a learner is shown of the rewards that it earns."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats

KINDS = ("step", "trajectory", "preference")
SUSPECT_RESETS = 20


@dataclass(frozen=True)
class Feedback:
    """`kind` is "step", which shows each reward, or one that shows 0 until the last step. There "trajectory" shows the
    return. "preference" shows 1 if the episode is preferred to the one before, -1 if not, and 0 for the first.

    `noise` is the standard deviation of Gaussian noise on each step's reward, or on the one return. The chance of
    being preferred is sigmoid((return - previous return) / noise), and with no noise a tie is a coin toss.
    """

    kind: str = "step"
    noise: float = 0.0

    def __post_init__(self) -> None:
        checks.choice("feedback", self.kind, KINDS)
        object.__setattr__(self, "noise", checks.number("noise", self.noise, 0))

    @property
    def per_step(self) -> bool:
        return self.kind == "step"

    def blurred(self, value: Any, rng: np.random.Generator) -> Any:
        """A number or an array, with its noise."""
        return value + self.noise * rng.standard_normal(getattr(value, "shape", None)) if self.noise else value

    def verdict(self, total: Any, previous: Any, scale: float, rng: np.random.Generator) -> Any:
        """`previous` is NaN where there was no episode before. Returns are tied if they differ only by the rounding
        of rewards as large as `scale`."""
        lead = np.where(np.isclose(total, previous, rtol=1e-12, atol=1e-12 * scale), 0.0, total - previous)
        luck = rng.logistic(size=np.shape(total))
        return np.nan_to_num(np.sign(np.where(lead == 0, luck, lead + self.noise * luck)))


class Teller:
    """Gives one learner its feedback, a step or an episode at a time. A step's reward is a number, or an array for
    several envs, and so is `last`."""

    def __init__(self, feedback: Feedback, discount: float = 1.0) -> None:
        self.feedback, self._per_step, self._noisy = feedback, feedback.per_step, feedback.noise > 0
        self.withholding = False  # whether some steps' rewards are yet to be shown
        self._total: Any = 0.0
        self._weight: Any = 1.0
        self._previous: Any = np.nan
        self.discount, self.compares = discount, feedback.kind == "preference"
        self._unshown, self._uncompared, self._scale = 0, 0, 0.0

    def reset(self, *, afresh: bool = False) -> None:
        """`afresh` also forgets the episode before, so that a seed alone decides what follows."""
        self._unshown = self._unshown + 1 if self.withholding else self._unshown
        if self.withholding and self._unshown == SUSPECT_RESETS:
            warnings.warn(
                f"{SUSPECT_RESETS} episodes in a row were reset before their end, so their totals were never shown. "
                "To cut episodes short, use TimeLimit or a shorter horizon",
                checks.TaskWarning,
                stacklevel=3,
            )
        self._uncompared = self._uncompared + (not np.isnan(self._previous).all()) if afresh and self.compares else 0
        if self._uncompared == SUSPECT_RESETS:
            warnings.warn(
                f"{SUSPECT_RESETS} episodes in a row were reset with a seed, which forgets the episode before, so "
                "every preference was 0. Seed only the first reset",
                checks.TaskWarning,
                stacklevel=3,
            )
        self.withholding, self._total, self._weight = False, 0.0, 1.0
        if afresh:
            self._previous, self._scale = np.nan, 0.0

    def restart(self, which: Bools) -> None:
        """Some of several envs begin a new episode."""
        self._total, self._weight = np.where(which, 0.0, self._total), np.where(which, 1.0, self._weight)

    def step(self, reward: Any, last: Any, rng: np.random.Generator) -> Any:
        if self._per_step:
            return self.feedback.blurred(reward, rng) if self._noisy else reward
        several = isinstance(last, np.ndarray)
        self._note_scale(reward)
        self._total, self._weight = self._total + self._weight * reward, self._weight * self.discount
        self.withholding = not (last.any() if several else last)
        if self.withholding:
            return reward - reward
        self._unshown = 0
        if self.feedback.kind == "trajectory":
            shown = self.feedback.blurred(self._total, rng)
        else:
            shown = self.feedback.verdict(self._total, self._previous, self._scale, rng)
            self._previous = np.where(last, self._total, self._previous)
        if several:
            return np.where(last, shown, 0.0)
        self._total, self._weight = 0.0, 1.0
        return float(shown)

    def episode(self, rewards: Floats, rng: np.random.Generator) -> tuple[float, Floats | None]:
        """What is shown of a whole episode's return, and the steps' own rewards if they are shown."""
        if not self._per_step:
            self._note_scale(rewards)
            return self.step(self._return(rewards), True, rng), None
        shown = self.step(rewards, True, rng)
        return self._return(shown), shown

    def _note_scale(self, rewards: Any) -> None:
        if self.compares:
            self._scale = max(self._scale, float(np.abs(rewards).max()))

    def _return(self, rewards: Floats) -> float:
        return float(
            np.add.reduce(rewards) if self.discount == 1 else rewards @ self.discount ** np.arange(len(rewards))
        )

"""What a learner is shown of the rewards that it earns."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats

KINDS = ("step", "trajectory")
SUSPECT_RESETS = 20


@dataclass(frozen=True)
class Feedback:
    """`kind` is "step", which shows each reward, or "trajectory", which shows 0 until the end and then the total.

    `noise` is the standard deviation of Gaussian noise on each step's reward, or on the one total.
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


class Teller:
    """Gives one learner its feedback, a step or an episode at a time. A step's reward is a number, or an array for
    episodes that advance together."""

    def __init__(self, feedback: Feedback) -> None:
        self.feedback, self._per_step, self._noisy = feedback, feedback.per_step, feedback.noise > 0
        self.withholding = False  # whether some steps' rewards are yet to be shown
        self._total: Any = 0.0
        self._unshown = 0

    def reset(self) -> None:
        self._unshown = self._unshown + 1 if self.withholding else self._unshown
        if self.withholding and self._unshown == SUSPECT_RESETS:
            warnings.warn(
                f"{SUSPECT_RESETS} episodes in a row were reset before their end, so their totals were never shown. "
                "To cut episodes short, use TimeLimit or a shorter horizon",
                checks.TaskWarning,
                stacklevel=3,
            )
        self.withholding, self._total = False, 0.0

    def step(self, reward: Any, last: bool, rng: np.random.Generator) -> Any:
        if not self._per_step:
            self._total, self.withholding = self._total + reward, not last
            if not last:
                return reward - reward
            reward, self._total, self._unshown = self._total, 0.0, 0
        return self.feedback.blurred(reward, rng) if self._noisy else reward

    def episode(self, rewards: Floats, rng: np.random.Generator) -> tuple[float, Floats | None]:
        """The total that is shown of a whole episode's rewards, and the steps' own if they are shown."""
        if not self._per_step:
            return self.step(float(rewards.sum()), True, rng), None
        shown = self.step(rewards, True, rng)
        return float(shown.sum()), shown

"""The terms of a run: its budget, its feedback, and what its learner is told of the rewards."""

from dataclasses import asdict, dataclass
from typing import Any

from gym_nmrdp import Feedback, checks

MAX_EPISODES, MAX_STEPS = 100_000_000, 10_000_000_000
USUAL_EPISODES = 2000


@dataclass(frozen=True)
class Terms:
    """The budget is `episodes` or `steps`, and the other is None."""

    episodes: int | None = None
    feedback: str = "step"
    noise: float = 0.0
    steps: int | None = None
    stop_at_terminal: bool = False
    reward_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {"noise": self.shown.noise}
        checked["stop_at_terminal"] = checks.flag("stop_at_terminal", self.stop_at_terminal)
        if self.steps is None:
            episodes = USUAL_EPISODES if self.episodes is None else self.episodes
            checked["episodes"] = checks.integer("episodes", episodes, 1, MAX_EPISODES)
        elif self.episodes is None:
            checked["steps"] = checks.integer("steps", self.steps, 1, MAX_STEPS)
        else:
            raise checks.InputError("steps is a budget in place of episodes: give one of them")
        if self.reward_range is not None:
            ends = checks.floats("reward_range", self.reward_range)
            if ends.shape != (2,) or ends[0] > ends[1]:
                raise checks.InputError(f"reward_range must be a low and a high number, not {self.reward_range!r}")
            checked["reward_range"] = tuple(ends.tolist())
        vars(self).update(checked)

    @property
    def shown(self) -> Feedback:
        return Feedback(self.feedback, self.noise)

    @property
    def settings(self) -> dict[str, Any]:
        """Those that are set, as they are stored."""
        given = {name: value for name, value in asdict(self).items() if value is not None and value is not False}
        return given | ({"reward_range": list(self.reward_range)} if self.reward_range else {})

    def progress(self, episodes: int, steps: int) -> float:
        """The share of the budget that so many episodes and steps have spent."""
        return steps / self.steps if self.steps else episodes / (self.episodes or USUAL_EPISODES)

"""What a run gives back."""

import math
from dataclasses import dataclass, field
from typing import Any

from gym_nmrdp import Policy, RewardMachine
from gym_nmrdp.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`regret` [K] is V* less the value of the policy played in each episode.

    `estimator` is "exact" or "sampled", and `stderr` [K] is zero when exact. `told` is what the agent knew
    beyond the sizes, the labelling, the range of rewards and the noise. `options` includes the defaults.
    `machine` is the one that the agent learned, if it learns one. `learner` is the trained agent itself.
    `certificate` [K] is the agent's own bound on each episode's regret, made before it, if it gives one.
    `steps` [K] is each episode's length, and `earned` [K] the sum of its rewards, with no noise or discount.
    `policy` is the one that it recommends at the end, if any. A stored run keeps only its exact `policy_value`.
    On an env that is not one of ours `estimator` is "returns": `earned` is all there is, and the regret is NaN.
    """

    regret: Floats
    stderr: Floats
    estimator: str
    optimal_value: float
    uniform_value: float
    told: tuple[str, ...]
    options: dict[str, Any]
    machine: RewardMachine | None = None
    learner: Any = field(default=None)
    certificate: Floats | None = None
    steps: Ints | None = None
    earned: Floats | None = None
    policy: Policy | None = None
    policy_value: float | None = None

    @property
    def total(self) -> float:
        return float(self.regret.sum())

    @property
    def total_stderr(self) -> float:
        """Each episode's estimate has rollouts of its own, so the variances add."""
        return math.sqrt(self.stderr @ self.stderr)

    @property
    def final_gap(self) -> float:
        """The mean regret of the last tenth of the episodes."""
        return float(self.regret[-max(1, len(self.regret) // 10) :].mean())

    def __repr__(self) -> str:
        figures = f"{self.estimator} regret {self.total:.6g}, final gap {self.final_gap:.3g}"
        if self.estimator == "returns" and self.earned is not None:
            figures = f"mean return {self.earned.mean():.6g}, no regret"
        return f"Result({len(self.regret)} episodes, {figures})"

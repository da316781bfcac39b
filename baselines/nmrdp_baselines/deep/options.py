"""What the deep baselines' constructors share. Nothing here needs torch."""

from gym_nmrdp import checks
from nmrdp_agents.protocol import Setting

HIDDEN_SIZE, MAX_HIDDEN = 8, 1024  # of a reward model


def discount(gamma: float | None, setting: Setting, per_step: float) -> float:
    """By default a total is not discounted, since it always arrives on the last step."""
    if gamma is None:
        return per_step if setting.feedback == "step" else 1.0
    return checks.number("gamma", gamma, 0, 1)

"""What the deep baselines' constructors share. Nothing here needs torch."""

from gym_nmrdp import checks
from nmrdp_agents.protocol import Setting

HIDDEN_SIZE, MAX_HIDDEN = 8, 1024  # of a reward model


def discount(gamma: float | None, setting: Setting, per_step: float) -> float:
    """By default the task's, if it has one. A total is not discounted again: it arrives on the last step."""
    if gamma is None:
        return 1.0 if setting.feedback != "step" else setting.discount if setting.discount < 1 else per_step
    return checks.number("gamma", gamma, 0, 1)

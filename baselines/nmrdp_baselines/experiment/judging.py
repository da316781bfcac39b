"""What a run's record says of its task, and whether the machine that it learned is the true one."""

from typing import Any

import numpy as np

from gym_nmrdp import NMRDP, RewardMachine
from gym_nmrdp.planning.comparison import largest_difference
from nmrdp_baselines.experiment.result import Result

RIGHT_WITHIN = 0.1  # of the range of one step's reward


def against_task(task: object, result: Result, feedback: str) -> dict[str, Any]:
    """A learned machine is judged on the episodes that the world can have. It is not judged where base rewards
    vary, nor after preferences, which leave the shift and the scale of its totals open."""
    if not isinstance(task, NMRDP):
        return {"optimal_value": None, "uniform_value": None}
    sizes = {"horizon": task.horizon, "n_states": task.n_states, "n_machine_states": task.machine.n_states}
    found = {"optimal_value": result.optimal_value, "uniform_value": result.uniform_value, "sizes": sizes}
    base = task.world.outcomes.reward
    if result.machine is None or result.machine.n_labels != task.n_labels or np.ptp(base) or feedback == "preference":
        return found
    true = RewardMachine(task.machine.next_state, task.machine.reward + base[0], task.machine.final)
    error = largest_difference(result.machine, true, task)
    return found | {"machine_error": error, "machine_right": bool(error <= RIGHT_WITHIN * np.ptp(task.reward_range))}

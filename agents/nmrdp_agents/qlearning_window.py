"""Q-learning whose memory is the last k labels.

Knows: nothing of the machine or the dynamics. Needs per-step rewards.
Guarantee: none. It cannot be optimal where the reward looks further back than k steps.
"""

from nmrdp_agents.hidden.windows import window
from nmrdp_agents.planners.controllers import QLearning
from nmrdp_agents.protocol import Setting


class WindowQLearning(QLearning):
    reads = "steps"

    def __init__(self, setting: Setting, *, k: int = 2, epsilon: float = 0.1) -> None:
        super().__init__(setting, epsilon)
        self.adopt(window(k, setting.n_labels), ())

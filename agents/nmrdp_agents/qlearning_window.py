"""Q-learning whose memory is the last k labels.

Knows: nothing of the machine or the dynamics. Needs per-step rewards.
Guarantee: none. It cannot be optimal where the reward looks further back than k steps.
"""

from gym_nmrdp import checks
from gym_nmrdp.machine import automata
from nmrdp_agents.planners.controllers import QLearning
from nmrdp_agents.protocol import DoesNotFit, Setting

MAX_WINDOWS = 10_000


class WindowQLearning(QLearning):
    reads = "steps"

    def __init__(self, setting: Setting, *, k: int = 2, epsilon: float = 0.1) -> None:
        super().__init__(setting, epsilon)
        k, L = checks.integer("k", k, 1, 1000), setting.n_labels
        if L**k > MAX_WINDOWS:
            raise DoesNotFit(f"there are {L}^{k} windows of labels, and the limit is {MAX_WINDOWS:,}: lower k")
        start: tuple[int, ...] = ()
        self.adopt(automata.explore(start, lambda seen: [(*seen, label)[-k:] for label in range(L)])[1], ())

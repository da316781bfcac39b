"""UCBVI on the product of world and machine (Azar, Osband and Munos 2017).

Knows: the machine's transitions. Needs per-step rewards.
Guarantee, with theory constants: its values are at least V* in every episode, with chance 1 - delta.
Departures: it learns the rewards, which the paper takes as known; Q is capped by the best conceivable
outcome, which is tighter than H; ties go to the action tried least.
"""

from nmrdp_agents.estimation.value_iteration import OptimisticValueIteration
from nmrdp_agents.protocol import Setting, Structure


class UCBVI(OptimisticValueIteration):
    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        *,
        bonus: str = "bernstein",
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        super().__init__(setting, structure, shared=False, bonus=bonus, constants=constants, delta=delta)

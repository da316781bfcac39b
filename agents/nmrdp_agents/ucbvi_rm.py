"""UCBVI with counts shared by all machine states (Lin and Zhang 2025; Bourel et al. 2023).

Knows: the machine's transitions. Needs per-step rewards.
The dynamics do not depend on the machine's state, so one count for each (s, a) serves them all. The bonus is
UCBVI's, on W(s') = reward + V(s', next_state[u, label]).
Guarantee, with theory constants: its values are at least V* in every episode, with chance 1 - delta.
Departures: those of `ucbvi`, whose constants it keeps.
"""

from nmrdp_agents.protocol import Setting, Structure
from nmrdp_agents.ucbvi import CountingUCBVI


class SharedUCBVI(CountingUCBVI):
    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        *,
        bonus: str = "bernstein",
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        super().__init__(setting, structure, shared=True, bonus=bonus, constants=constants, delta=delta)

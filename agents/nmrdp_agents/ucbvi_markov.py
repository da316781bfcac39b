"""A control: UCBVI that takes the reward to be a function of the current step alone.

Knows: nothing of the machine. Needs per-step rewards.
Guarantee: none. Its policies have no memory, so its regret is linear wherever memory matters.
"""

from nmrdp_agents.protocol import Setting, Structure, no_memory
from nmrdp_agents.ucbvi import CountingUCBVI


class MarkovUCBVI(CountingUCBVI):
    def __init__(
        self, setting: Setting, *, bonus: str = "bernstein", constants: str = "tuned", delta: float = 0.05
    ) -> None:
        structure = Structure(no_memory(setting.n_labels), base="outcome")
        super().__init__(setting, structure, shared=True, bonus=bonus, constants=constants, delta=delta)

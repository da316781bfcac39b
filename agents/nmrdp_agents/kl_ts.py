"""Thompson sampling for the rewards, and one KL ball a backup for the dynamics.

Knows: the machine's transitions. Needs only totals. Nothing in it is tuned.
Guarantee (Theorem I in docs/guarantees.md): with chance 1 - delta the ellipsoid always holds the true rewards and the
balls always cover an optimal policy. Each episode is then optimistic with chance at least 1/7, and the expected regret
is polynomial in the sizes and grows as sqrt(K), up to logarithms.
"""

import numpy as np

from nmrdp_agents.protocol import Setting, Structure
from nmrdp_agents.ucbvi_ts import ThompsonUCBVI


class KLThompson(ThompsonUCBVI):
    takes_preferences = False

    def __init__(
        self, setting: Setting, structure: Structure, rng: np.random.Generator, *, delta: float = 0.05
    ) -> None:
        super().__init__(setting, structure, rng, constants="theory", delta=delta)

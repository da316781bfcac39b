"""`ucbvi-ts` whose machine is a window: the last k labels that are not background. The control for `machine-psrl`.

Knows: nothing of the machine or the dynamics. Needs only totals, or preferences.
Guarantee: none. It cannot be optimal where the reward looks further back.
"""

import numpy as np

from nmrdp_agents.hidden.background import background_label
from nmrdp_agents.hidden.windows import window
from nmrdp_agents.protocol import Setting, Structure
from nmrdp_agents.ucbvi_ts import ThompsonUCBVI


class WindowThompson(ThompsonUCBVI):
    def __init__(self, setting: Setting, rng: np.random.Generator, *, k: int = 2) -> None:
        # Features for base rewards, of which it is told nothing, cost it more than they gain.
        super().__init__(setting, Structure(window(k, setting.n_labels, background_label(setting)), "nothing"), rng)

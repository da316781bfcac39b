"""The label that means that nothing happened."""

import numpy as np

from gym_nmrdp.arrays import Bools
from nmrdp_agents.protocol import Setting

BACKGROUND_RATIO = 1.5


def background_label(setting: Setting) -> int | None:
    """A label that the labelling gives far more often than any other, such as a grid's empty cell."""
    shares = np.bincount(setting.labelling.table.ravel(), minlength=setting.n_labels)
    return int(shares.argmax()) if len(shares) > 2 and shares.max() > BACKGROUND_RATIO * np.sort(shares)[-2] else None


def heeded_labels(setting: Setting) -> Bools:
    """Those that the labelling gives, less the background label unless it is the only one."""
    shown = np.isin(np.arange(setting.n_labels), setting.labelling.table)
    return shown & (np.arange(setting.n_labels) != background_label(setting)) if shown.sum() > 1 else shown

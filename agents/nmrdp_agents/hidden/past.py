"""The episodes played so far."""

from array import array

import numpy as np
from numpy.typing import NDArray

from nmrdp_agents.protocol import Episode

Spelled = NDArray[np.uint8]  # words as rows [N, H]


class Past:
    """Each episode's word and total. Its `surplus` is how much more it was paid, in spans, than the likeliest machine
    and the noise can account for, as of the latest search."""

    def __init__(self, horizon: int) -> None:
        self.words, self.totals, self._room = list[bytes](), array("d"), np.empty((1, horizon), np.uint8)
        self.surplus = array("d")

    @property
    def spelled(self) -> Spelled:
        return self._room[: len(self.words)]

    def record(self, episode: Episode) -> None:
        if len(self.words) == len(self._room):
            self._room = np.tile(self._room, (2, 1))
        self._room[len(self.words)] = episode.labels
        self.words.append(self._room[len(self.words)].tobytes())
        self.totals.append(episode.total)
        self.surplus.append(0.0)

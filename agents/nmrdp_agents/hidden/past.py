"""The episodes played so far."""

from array import array

import numpy as np
from numpy.typing import NDArray

from nmrdp_agents.protocol import Episode

Spelled = NDArray[np.uint8]  # words as rows [N, H]


class Past:
    """Each episode's word and total, and its miss: by how many deviations a score in it beat the prediction."""

    def __init__(self, horizon: int) -> None:
        self.totals, self.misses, self._room = array("d"), array("d"), np.empty((1, horizon), np.uint8)

    def __len__(self) -> int:
        return len(self.totals)

    @property
    def spelled(self) -> Spelled:
        return self._room[: len(self)]

    def record(self, episode: Episode) -> None:
        if len(self) == len(self._room):
            self._room = np.tile(self._room, (2, 1))
        self._room[len(self)] = episode.labels
        self.totals.append(episode.total)
        self.misses.append(0.0)

    def note_miss(self, episode: int, miss: float) -> None:
        """An episode that has several scores keeps its largest miss."""
        self.misses[episode] = max(self.misses[episode], miss, key=abs)

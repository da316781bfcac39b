"""The episodes played so far."""

from array import array

import numpy as np

from nmrdp_agents.protocol import Episode


class Past:
    """Each episode's word and total."""

    def __init__(self) -> None:
        self.words, self.totals = list[bytes](), array("d")

    def record(self, episode: Episode) -> None:
        self.words.append(episode.labels.astype(np.uint8).tobytes())
        self.totals.append(episode.total)

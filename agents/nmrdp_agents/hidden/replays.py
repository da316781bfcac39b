"""Probes that spell a past word again, for as long as some score refutes the likeliest machine.

One lucky episode cannot pay for the states that would explain it, so the search takes it for noise. Replays gather
enough like it. The first machines that then explain them promise too much, and would be played in vain. So a score far
too low also brings replays, of the best episodes. Each leaves out a letter or so, which shows the letters that matter.

After n episodes, a miss of z deviations is owed z^2 - 2 ln(n) replays: twice the nats by which it beats the worst of n
draws of noise. That debt falls as the square of the share of the run left, since a find needs time to be made and time
to pay. It lapses once the score is explained. A windfall that no word brings about never is. So with a horizon of H, a
miss gets at most H replays, and n episodes at most sqrt(H n).
"""

import math
from collections import Counter

import numpy as np

from gym_nmrdp.arrays import Bools, Floats
from nmrdp_agents.hidden.conjectures import good_word
from nmrdp_agents.hidden.past import Past
from nmrdp_agents.hidden.probes import Probe


class Replays:
    def __init__(self, episodes: int, heeded: Bools, rng: np.random.Generator) -> None:
        self._episodes, self._heeded, self._rng, self._made = episodes, heeded, rng, Counter[int]()

    def probe(self, past: Past) -> Probe | None:
        """Half of the episodes are left for the other probes. A stray label may undo the word, and so it costs."""
        rng, spent = self._rng, self._made.total() ** 2 >= past.spelled.size
        if spent or rng.random() < 0.5 or (owed := self._owed(past)).max() < 1:
            return None
        self._made[episode := int(owed.argmax())] += 1
        labels = past.spelled[episode] if past.misses[episode] > 0 else np.frombuffer(good_word(past, rng), np.uint8)
        word = labels[self._heeded[labels]].astype(np.int64)
        word = word[rng.random(len(word)) * len(word) > 1]
        return Probe(-1, word, np.ones(len(word)), self._heeded / 2)

    def _owed(self, past: Past) -> Floats:
        """For each episode. A poor one is not worth spelling again, however much worse it was expected to be."""
        misses = np.array(past.misses)
        owed: Floats = np.minimum(misses**2 - 2 * math.log(len(past)), past.spelled.shape[1])
        owed *= max(1 - len(past) / self._episodes, 0) ** 2
        owed[list(self._made)] -= list(self._made.values())
        if owed.max() >= 1:
            totals = np.array(past.totals)
            owed[(misses > 0) & (totals <= np.median(totals))] = 0
        return owed

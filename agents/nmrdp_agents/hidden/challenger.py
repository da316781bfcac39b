"""A second search that starts over, for when the first has settled on a machine that does not explain the scores.

A walk from no machine on all the data ends in a poor one. It does far better if it gets the episodes as they came:
the early ones are varied, and few enough that a wrong step costs little to undo.
"""

from collections.abc import Callable

from nmrdp_agents.inference.factors import Factors
from nmrdp_agents.inference.search import Search

FIRST_WORDS, GROWTH = 150, 1.15


class Challenger:
    def __init__(self) -> None:
        self._words, self._starts = FIRST_WORDS, list[Factors]()

    def advance(self, search: Search, search_on: Callable[[int, list[Factors]], Search]) -> None:
        """One round on a longer part of the data, whose result is offered to `search`."""
        own = search_on(self._words, self._starts)
        own.climb()
        self._words, self._starts = int(self._words * GROWTH), [fit.factors for fit in own.best]
        won = search.consider(self._starts[:1]) is search.best[0]
        if won or len(own.judge.sample) == len(search.judge.sample):
            self._words, self._starts = FIRST_WORDS, []

"""Binary decision diagrams with a budget of work. Equal Boolean functions get the same number."""

import sys
from collections.abc import Iterable, Mapping

from gym_nmrdp.checks import InputError

FALSE, TRUE = 0, 1


class Diagrams:
    def __init__(self, budget: int, refusal: str) -> None:
        self._nodes = [(-sys.maxsize, FALSE, FALSE), (-sys.maxsize, TRUE, TRUE)]  # the largest variable is on top
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._chosen: dict[tuple[int, int, int], int] = {}
        self._budget, self._refusal = budget, refusal

    def spend(self, steps: int = 1) -> None:
        self._budget -= steps
        if self._budget < 0:
            raise InputError(self._refusal)

    def variable(self, index: int) -> int:
        return self._node(index, FALSE, TRUE)

    def negate(self, function: int) -> int:
        return self.choose(function, FALSE, TRUE)

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if condition == TRUE or then == otherwise:
            return then
        if condition == FALSE:
            return otherwise
        key = condition, then, otherwise
        if key not in self._chosen:
            self.spend()
            parts = [self._nodes[function] for function in key]
            top = max(parts)[0]
            halves = [part[1:] if part[0] == top else (whole, whole) for part, whole in zip(parts, key, strict=True)]
            (c0, c1), (t0, t1), (o0, o1) = halves
            self._chosen[key] = self._node(top, self.choose(c0, t0, o0), self.choose(c1, t1, o1))
        return self._chosen[key]

    def substitute(self, function: int, replacements: Mapping[int, int], done: dict[int, int]) -> int:
        """Replace each variable by a function. `done` remembers results for these replacements."""
        if function > TRUE and function not in done:
            self.spend()
            index, low, high = self._nodes[function]
            low, high = self.substitute(low, replacements, done), self.substitute(high, replacements, done)
            done[function] = self.choose(replacements[index], high, low)
        return done.get(function, function)

    def top(self, functions: Iterable[int]) -> int:
        """The largest variable that any of these depends on."""
        return max(self._nodes[function][0] for function in functions)

    def given(self, function: int, top: int, value: bool) -> int:
        """With a value for the variable `top`, which no variable of the function exceeds."""
        node = self._nodes[function]
        return node[1 + value] if node[0] == top else function

    def holds_when_all_false(self, function: int) -> bool:
        while function > TRUE:
            function = self._nodes[function][1]
        return function == TRUE

    def _node(self, index: int, low: int, high: int) -> int:
        if low == high:
            return low
        number = self._numbers.setdefault((index, low, high), len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append((index, low, high))
        return number

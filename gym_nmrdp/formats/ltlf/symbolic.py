"""A formula's minimal machine over every set of propositions, with no list of those sets."""

from collections.abc import Hashable, Sequence

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.formats.ltlf import MAX_STATES, too_many_states
from gym_nmrdp.formats.ltlf.decisions import FALSE, TRUE
from gym_nmrdp.formats.ltlf.progression import Progression, State
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.machine.accepting import PAY

LEAF = -1
Test = tuple[int, int, int]  # a proposition's bit and the tests if it is off and on; or LEAF, a state and a reward


class SymbolicMachine:
    """Bit i of a label says whether `propositions[i]` holds. Each state's moves are a diagram of tests on those
    bits."""

    def __init__(self, formula: str, logic: str, propositions: Sequence[str], pay: str) -> None:
        self._pay, place = checks.choice("pay", pay, PAY), Place("formula")
        self._progression = progression = Progression(formula, logic, propositions, place)
        self._bits = {variable: propositions.index(name) for name, variable in progression.variables.items()}
        self._tests: list[Test] = []
        self._states, self._numbers, split = [progression.start], {progression.start: 0}, dict[State, int]()
        roots = []
        for state in self._states:
            roots.append(self._split(progression.after(state, None), split))
            if len(self._states) > MAX_STATES:
                raise checks.InputError(too_many_states(place))
        final = [pay == "end" and progression.satisfied(state) for state in self._states]
        self._class = self._classes(roots, final)
        kept = np.unique(self._class, return_index=True)[1]
        self.n_states, self.final = len(kept), np.array(final, dtype=float)[kept]
        self._roots = [roots[state] for state in kept]
        shapes = self._shapes(self._class)
        self._terminal = np.array([shapes[root] == (u, 0) for u, root in enumerate(self._roots)])
        self._columns: dict[int, tuple[Ints, Floats]] = {}

    def terminal_states(self) -> np.ndarray:
        return self._terminal

    def column(self, label: int) -> tuple[Ints, Floats]:
        """Where this label leads from each state, and what it pays there. It is worked out when first seen."""
        if label not in self._columns:
            leaves = [self._leaf(root, label) for root in self._roots]
            self._columns[label] = self._class[[x[1] for x in leaves]], np.array([x[2] for x in leaves], dtype=float)
        return self._columns[label]

    def _leaf(self, number: int, label: int) -> Test:
        while (test := self._tests[number])[0] != LEAF:
            number = test[1 + (label >> test[0] & 1)]
        return test

    def _split(self, state: State, known: dict[State, int]) -> int:
        if state not in known:
            diagrams = self._progression.diagrams
            diagrams.spend()
            if (top := diagrams.top(state)) in self._bits:
                off, on = (self._split(tuple(diagrams.given(x, top, on) for x in state), known) for on in (False, True))
                self._tests.append((self._bits[top], off, on))
            else:
                paid = self._pay != "end" and self._progression.satisfied(state)
                target = (
                    (FALSE,) if paid and self._pay == "first" else state[:1] if state[0] in (FALSE, TRUE) else state
                )
                if self._numbers.setdefault(target, len(self._states)) == len(self._states):
                    self._states.append(target)
                self._tests.append((LEAF, self._numbers[target], paid))
            known[state] = len(self._tests) - 1
        return known[state]

    def _shapes(self, classes: Ints) -> list[Hashable]:
        """For each test, a value that is equal where the tests lead to the same classes and rewards."""
        shapes: list[Hashable] = []
        numbers: dict[Hashable, int] = {}
        for bit, off, on in self._tests:
            if bit == LEAF:
                shapes.append((int(classes[off]), on))
            else:
                same = shapes[off] == shapes[on]
                shapes.append(shapes[off] if same else numbers.setdefault((bit, shapes[off], shapes[on]), len(numbers)))
        return shapes

    def _classes(self, roots: list[int], final: list[bool]) -> Ints:
        """Moore's refinement. The start takes the `final` of a state that moves like it, if it is never entered."""
        classes, entered = np.zeros(len(roots), dtype=np.int64), any(x[:2] == (LEAF, 0) for x in self._tests)
        while True:
            shapes, numbers = self._shapes(classes), dict[Hashable, int]()
            self._progression.diagrams.spend(len(shapes) // 10)
            if not entered:
                final[0] = next(
                    (f for f, x in zip(final[1:], roots[1:], strict=True) if shapes[x] == shapes[roots[0]]), False
                )
            keys = [(shapes[root], ends) for root, ends in zip(roots, final, strict=True)]
            refined = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
            if (refined == classes).all():
                return classes
            classes = refined

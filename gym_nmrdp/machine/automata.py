"""Algorithms on transition tables [U, L] whose start is state 0."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np

from gym_nmrdp.arrays import Ints
from gym_nmrdp.checks import InputError


def explore[State: Hashable](
    start: State, successors: Callable[[State], Iterable[State]], limit: int | None = None, refusal: str = ""
) -> tuple[list[State], Ints]:
    """The reachable states in breadth-first order, which is the same in every process, and their table."""
    states, number, rows = [start], {start: 0}, []
    for state in states:
        row = []
        for successor in successors(state):
            if successor not in number:
                number[successor] = len(states)
                states.append(successor)
            row.append(number[successor])
        rows.append(row)
        if limit is not None and len(states) > limit:
            raise InputError(refusal)
    return states, np.array(rows, dtype=np.int64)


def equivalence_classes(next_state: Ints, outputs: Sequence[Hashable]) -> list[int]:
    """A class number for each state, equal where no word leads to different outputs (Hopcroft's algorithm)."""
    numbers: dict[Hashable, int] = {}
    class_of = [numbers.setdefault(output, len(numbers)) for output in outputs]
    members: list[set[int]] = [set() for _ in numbers]
    arrivals: list[list[tuple[int, int]]] = [[] for _ in class_of]
    for state, row in enumerate(next_state.tolist()):
        members[class_of[state]].add(state)
        for label, target in enumerate(row):
            arrivals[target].append((label, state))

    waiting = list(range(len(members)))
    while waiting:
        sources = defaultdict(list)
        for target in members[waiting.pop()]:
            for label, state in arrivals[target]:
                sources[label].append(state)
        for states in sources.values():
            touched = defaultdict(set)
            for state in states:
                touched[class_of[state]].add(state)
            for old, part in touched.items():
                if len(part) < len(members[old]):
                    smaller = part if 2 * len(part) <= len(members[old]) else members[old] - part
                    members[old] -= smaller
                    for state in smaller:
                        class_of[state] = len(members)
                    waiting.append(len(members))
                    members.append(smaller)
    return class_of


def joint_states(one: Ints, other: Ints) -> Iterator[tuple[int, int, Callable[[], list[int]]]]:
    """Each pair of states that a word leads to in two automata, shortest first, with a function that spells it."""
    came_from: dict[tuple[int, int], tuple[tuple[int, int], int]] = {}
    pairs = [(0, 0)]
    for pair in pairs:

        def word(at: tuple[int, int] = pair) -> list[int]:
            labels = []
            while at != (0, 0):
                at, label = came_from[at]
                labels.append(label)
            return labels[::-1]

        yield *pair, word
        for label, after in enumerate(zip(one[pair[0]].tolist(), other[pair[1]].tolist(), strict=True)):
            if after != (0, 0) and after not in came_from:
                came_from[after] = pair, label
                pairs.append(after)

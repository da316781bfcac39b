"""Whether the guarantee of probe-ts applies to a task, and with which options."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gym_nmrdp import InputError, checks, make_task
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import automata
from gym_nmrdp.tasks import TaskLike
from nmrdp_agents.hidden.residuals import MAX_TESTS, ROUNDING, words_up_to
from nmrdp_agents.planners.steering import Word, steer
from nmrdp_agents.probe_ts import neutral_labels
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms


class Separation(NamedTuple):
    """The least `test_length` that tells a machine's states apart, and the `margin` by which it does.

    probe-ts may ask for `words` different words, and the world spells the hardest with chance `steering_chance`.
    The guarantee says something once there are many more episodes than words / steering_chance.
    """

    test_length: int
    margin: float
    steering_chance: float
    words: int


def separation(task: TaskLike, neutral: int | Sequence[int] | None = None) -> Separation:
    """The options with which probe-ts has its guarantee on a task. A steering chance of 0 means that it has none.

    Raises `InputError` if the labels are not neutral or do not determine the return.
    """
    task = make_task(task)
    setting, machine, world = setting_of(task, Terms()), task.machine, task.world
    ignored = sorted(neutral_labels(setting, neutral))
    if world.outcomes.reward.any():
        raise InputError("the task has base rewards, so its labels do not determine the return")
    letters = [label for label in world.shown_labels.tolist() if label not in ignored]
    states, next_state = automata.explore(0, lambda u: machine.next_state[u, letters].tolist())
    for label in ignored:
        if (machine.next_state[states, label] != states).any() or machine.reward[states, label].any():
            raise InputError(f"label {label} is not neutral: it pays, or changes the machine's state")

    gains = machine.tables.gains()[np.ix_(states, letters)]
    length, margin, same = _least_tests(next_state, gains, ROUNDING * setting.span)
    kind = same.argmax(axis=1)
    access: dict[int, Word] = {0: ()}
    for u, column in np.ndindex(next_state.shape):  # in breadth-first order
        if kind[u] == u:
            access.setdefault(int(kind[next_state[u, column]]), (*access[u], letters[column]))
    tests, endings = words_up_to(letters, length), words_up_to(letters, 1)
    if len(access) * len(endings) * len(tests) > MAX_TESTS:
        raise InputError(f"the tests need {length} labels, so probe-ts would ask for over {MAX_TESTS:,} words")
    words = {x + ending + test for x in access.values() for ending in [(), *endings] for test in [(), *tests]}
    chance = min(steer(world, task.horizon, ignored, [word])[1] for word in words)
    return Separation(length, margin, chance, len(words))


def _least_tests(next_state: Ints, gains: Floats, tolerance: float) -> tuple[int, float, np.ndarray]:
    """Lengthen the tests until they tell no more pairs of states apart. Also returns which pairs are alike."""
    checks.fits_in_memory("the pairs of machine states", len(gains), *gains.shape, itemsize=24)
    lead, length = np.zeros((len(gains), len(gains))), 0  # the most that some test adds in one state over another
    while True:
        longer = (gains[:, None] - gains + lead[next_state[:, None], next_state]).max(axis=2, initial=0.0)
        gaps, longer_gaps = np.maximum(lead, lead.T), np.maximum(longer, longer.T)
        if length and np.array_equal(gaps > tolerance, longer_gaps > tolerance):
            return length, float(gaps.min(where=gaps > tolerance, initial=math.inf)), gaps <= tolerance
        lead, length = longer, length + 1

"""Machines from words with a reward for every letter, by AALpy's state merging."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy from aalpy.learning_algs import run_EDSM

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import RewardMachine, automata

Trace = tuple[tuple[int, ...], tuple[float, ...]]  # labels, and what each paid


def tables(automaton: Any, n_letters: int) -> tuple[Ints, Floats]:
    """An AALpy Mealy machine's transitions and outputs [U, letters]. A missing edge is a loop that pays NaN."""
    letters = range(n_letters)
    states, next_state = automata.explore(
        automaton.initial_state, lambda state: [state.transitions.get(letter, state) for letter in letters]
    )
    return next_state, np.array([[state.output_fun.get(letter, np.nan) for letter in letters] for state in states])


def edsm(examples: list[tuple[tuple[int, ...], Any]], kind: str) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Automaton (is not input-complete|has unknown outputs)")
        return run_EDSM(examples, kind, print_info=False)


def merge_states(traces: Iterable[Trace], n_labels: int, default: Sequence[float]) -> RewardMachine:
    """A machine that pays every trace exactly, by EDSM. An edge that no trace uses pays `default[label]`.

    A trace's last reward includes `final`, so its last label is given to EDSM as a letter of its own.
    """
    prefixes: dict[tuple[int, ...], float] = {}
    for labels, rewards in traces:
        word = (*labels[:-1], labels[-1] + n_labels)
        prefixes |= {word[: h + 1]: reward for h, reward in enumerate(rewards)}
    next_state, outputs = tables(edsm(list(prefixes.items()), "mealy"), 2 * n_labels)
    next_state, before, last = next_state[:, :n_labels], outputs[:, :n_labels], outputs[:, n_labels:]
    reward = np.where(np.isnan(before), default, before)
    extra = last - reward
    for target in range(len(extra)):  # an edge that never came last gets the extra of one with the same target
        known = extra[(next_state == target) & ~np.isnan(extra) & ~np.isnan(before)]
        extra[(next_state == target) & np.isnan(extra)] = known[0] if known.size else 0.0
    return _with_finals(next_state, reward, extra)


def _with_finals(next_state: Ints, reward: Floats, extra: Floats) -> RewardMachine:
    """`final` belongs to a state, so a state is split by the `extra` [U, L] that its ways in pay on the last step."""
    states, table = automata.explore(
        (0, 0.0), lambda state: zip(next_state[state[0]].tolist(), extra[state[0]].tolist(), strict=True)
    )
    origin, final = zip(*states, strict=True)
    return RewardMachine(table, reward[list(origin)], final).minimised()

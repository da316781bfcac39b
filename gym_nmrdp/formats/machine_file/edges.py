"""Machines written as guarded edges."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, label_name, propositions
from gym_nmrdp.arrays import Bools
from gym_nmrdp.formats.ltlf import MAX_STATES
from gym_nmrdp.formats.ltlf.formula import parse_formula
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.machine import RewardMachine

MAX_EDGES = 50_000
MAX_TABLE_ENTRIES = 10_000_000


class Edge(NamedTuple):
    """`place` is where the guard stands. A reader that has worked out which labels it `matches` [L] gives them."""

    source: int
    target: int
    guard: str
    reward: float
    place: Place
    matches: Bools | None = None


def check_machine_size(source: str, n_states: int, n_labels: int) -> None:
    if n_states > MAX_STATES or n_states * n_labels > MAX_TABLE_ENTRIES:
        raise checks.InputError(
            f"{source}: {n_states:,} states and {n_labels:,} labels. The limit is {MAX_STATES:,} states, "
            f"and {MAX_TABLE_ENTRIES:,} for states times labels"
        )


def machine_from_edges(
    source: str,
    edges: Sequence[Edge],
    alphabet: Alphabet,
    initial: int,
    terminal: Collection[int],
    final: Mapping[int, float],
    otherwise: str | None = None,
    deterministic: bool = False,
) -> RewardMachine:
    """The first edge that matches wins; if `deterministic`, a second that differs is refused. Terminal states absorb
    and pay nothing more.

    A label that matches no edge makes the machine "stay" or "fail" (absorb and pay 0). With `otherwise` unsaid it
    fails, with a warning. States are numbered: the initial one, the others in order, then any failure state.
    """
    named = {state for edge in edges for state in edge[:2]} | set(terminal) | set(final if deterministic else ())
    for state in (initial, *final):
        if state not in named:
            raise checks.InputError(f"{source}: state {state} is in no edge")
    names = [initial, *sorted(named - {initial})]
    number, U, L = {name: u for u, name in enumerate(names)}, len(names), len(alphabet)
    check_machine_size(source, U, L)

    next_state, reward = np.repeat(np.arange(U + 1)[:, None], L, axis=1), np.zeros((U + 1, L))
    winner = np.full((U, L), -1)
    truth = truth_table(alphabet)
    guards: dict[str, Bools] = {}
    overlaps = []
    for index, edge in enumerate(edges):
        if edge.matches is None and edge.guard not in guards:
            guards[edge.guard] = guard_matches(edge.guard, truth, L, edge.place)
        if edge.source in terminal:
            continue
        u, matches = number[edge.source], guards[edge.guard] if edge.matches is None else edge.matches
        differs = (next_state[u] != number[edge.target]) | (reward[u] != edge.reward) | (not deterministic)
        if (taken := np.flatnonzero(matches & (winner[u] >= 0) & differs)).size:
            overlaps.append((edge, edges[winner[u, taken[0]]], alphabet[taken[0]]))
        free = matches & (winner[u] < 0)
        winner[u, free], next_state[u, free], reward[u, free] = index, number[edge.target], edge.reward
    if overlaps:
        later, earlier, letter = overlaps[0]
        clash = (
            f"{later.place}: the guards {earlier.guard!r} and {later.guard!r} overlap on the label {label_name(letter)}"
        )
        if deterministic:
            raise checks.InputError(f"{clash}, so the automaton is not deterministic")
        _warn(f"{clash}, and the first wins", len(overlaps))

    unmatched = (winner < 0) & np.array([name not in terminal for name in names])[:, None]
    fails = bool(unmatched.any()) and otherwise != "stay"
    if fails:
        next_state[:U][unmatched] = U
    if fails and otherwise is None:
        u, label = np.argwhere(unmatched)[0]
        _warn(
            f"{source}: in state {names[u]} the label {label_name(alphabet[label])} matches no edge, "
            "so the machine fails there and pays nothing more",
            int(unmatched.sum()),
        )
    finals = [*(final.get(name, 0.0) for name in names), 0.0]
    return RewardMachine(next_state[: U + fails], reward[: U + fails], finals[: U + fails])


def _warn(message: str, count: int) -> None:
    warnings.warn(message + (f" ({count - 1} more like it)" if count > 1 else ""), checks.TaskWarning, stacklevel=5)


def truth_table(alphabet: Alphabet) -> dict[str, Bools]:
    return {name: np.array([name in letter for letter in alphabet]) for name in propositions(alphabet)}


def guard_matches(guard: str, truth: Mapping[str, Bools], n_labels: int, place: Place) -> Bools:
    values: list[Bools] = []
    for node in parse_formula(guard, "guard", truth, place):
        operands = [values[operand] for operand in node.operands]
        match node.operator:
            case "proposition":
                values.append(truth[node.name])
            case "negation":
                values.append(~operands[0])
            case "both":
                values.append(operands[0] & operands[1])
            case "either":
                values.append(operands[0] | operands[1])
            case constant:
                values.append(np.full(n_labels, constant == "true"))
    return values[-1]

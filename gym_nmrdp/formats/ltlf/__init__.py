"""Formulas to minimal reward machines. docs/rewards.md has the logics."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import AlphabetLike, as_alphabet, propositions
from gym_nmrdp.formats.ltlf.decisions import FALSE
from gym_nmrdp.formats.ltlf.progression import Progression, State
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.machine.accepting import PAY, paying
from gym_nmrdp.machine.automata import explore

MAX_STATES = 10_000


def compile_ltlf(
    formula: str, alphabet: AlphabetLike, pay: str = "end", *, place: Place | None = None
) -> RewardMachine:
    """The minimal machine that pays 1 for `formula`, over `alphabet`: L sets of proposition names.

    `pay` is "end" (at the horizon, if the whole trace satisfies it), "first" (once, on the first prefix that
    does) or "every" (on each such prefix). `place` is where the formula stands in a file, for messages.
    """
    return _compile(formula, "ltlf", alphabet, pay, place or Place("formula"))


def compile_ldlf(
    formula: str, alphabet: AlphabetLike, pay: str = "end", *, place: Place | None = None
) -> RewardMachine:
    """`compile_ltlf` for LDLf, whose formulas hold regular expressions: `<true*; a; true*; b> end`."""
    return _compile(formula, "ldlf", alphabet, pay, place or Place("formula"))


def too_many_states(place: Place) -> str:
    return f"{place}: the formula needs more than the limit of {MAX_STATES:,} machine states"


def _compile(formula: str, logic: str, alphabet: AlphabetLike, pay: str, place: Place) -> RewardMachine:
    letters, pay = as_alphabet(alphabet), checks.choice("pay", pay, PAY)
    progression = Progression(formula, logic, dict.fromkeys(propositions(letters)), place)
    kinds: dict[frozenset[str], int] = {}  # labels that agree on the formula's propositions are read once
    columns = [kinds.setdefault(letter.intersection(progression.variables), len(kinds)) for letter in letters]

    def successors(state: State) -> list[State]:
        state = (FALSE,) if pay == "first" and progression.satisfied(state) else state
        return [progression.after(state, letter) for letter in kinds]

    states, next_state = explore(progression.start, successors, MAX_STATES, too_many_states(place))
    machine = _without_own_start(paying(next_state, np.array([*map(progression.satisfied, states)]), pay).minimised())
    return RewardMachine(machine.next_state[:, columns], machine.reward[:, columns], machine.final)


def _without_own_start(machine: RewardMachine) -> RewardMachine:
    """A formula says nothing of the empty trace, so `final` alone need not set the start apart."""
    moves, reward = machine.next_state, machine.reward
    alike = (moves == moves[0]).all(axis=1) & (reward == reward[0]).all(axis=1)
    if (moves == 0).any():
        return machine
    states, table = explore(int(np.flatnonzero(alike)[-1]), lambda state: moves[state].tolist())
    return RewardMachine(table, reward[states], machine.final[states])

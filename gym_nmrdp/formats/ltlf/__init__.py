"""LTLf formulas to minimal reward machines.

A state is what remains to be shown about the rest of the trace: a Boolean function of claims, each of the form
"there is a next step, and this subformula holds (or fails) from it". Reading a label replaces each claim by
what it then requires. A trace may end where the function is true with every claim false.
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import AlphabetLike, as_alphabet, propositions
from gym_nmrdp.formats.ltlf.decisions import FALSE, TRUE, Diagrams
from gym_nmrdp.formats.ltlf.formula import Node, parse_formula
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.machine.automata import explore

MAX_STATES = 10_000
MAX_TEMPORAL_OPERATORS = 300
MAX_STEPS = 1_000_000
TEMPORAL = {"next", "weak_next", "eventually", "always", "until", "release"}
ANY_NEXT_STEP = -1  # the claim with nothing to show. Node i has the claims 2i (it holds) and 2i + 1 (it fails)


def compile_ltlf(
    formula: str, alphabet: AlphabetLike, pay: str = "end", *, place: Place | None = None
) -> RewardMachine:
    """The minimal machine that pays 1 for `formula`, over `alphabet`: L sets of proposition names.

    `pay` is "end" (at the horizon, if the whole trace satisfies it), "first" (once, on the first prefix that
    does) or "every" (on each such prefix). `place` is where the formula stands in a file, for messages.
    """
    letters, place = as_alphabet(alphabet), place or Place("formula")
    checks.choice("pay", pay, ("end", "first", "every"))
    nodes = parse_formula(formula, "ltlf", propositions(letters), place)
    if sum(node.operator in TEMPORAL for node in nodes) > MAX_TEMPORAL_OPERATORS:
        raise checks.InputError(f"{place}: more than the limit of {MAX_TEMPORAL_OPERATORS} temporal operators")

    diagrams = Diagrams(MAX_STEPS, f"{place}: the formula takes more than the limit of {MAX_STEPS:,} steps to compile")
    diagrams.spend(len(nodes) * len(letters))
    readings: list[tuple[dict[int, int], dict[int, int]]] = [(_read(nodes, x, diagrams), {}) for x in letters]
    start = diagrams.variable(2 * (len(nodes) - 1))

    def successors(state: int) -> list[int]:
        if pay == "first" and diagrams.holds_when_all_false(state):
            state = FALSE
        return [diagrams.substitute(state, *reading) for reading in readings]

    refusal = f"{place}: the formula needs more than the limit of {MAX_STATES:,} machine states"
    states, next_state = explore(start, successors, MAX_STATES, refusal)
    satisfied = np.array([diagrams.holds_when_all_false(state) for state in states])
    if pay == "end":
        return RewardMachine(next_state, np.zeros(next_state.shape), satisfied).minimised()
    return RewardMachine(next_state, satisfied[next_state]).minimised()


def _read(nodes: list[Node], letter: frozenset[str], diagrams: Diagrams) -> dict[int, int]:
    """For each claim, what it requires of later steps if the next label is `letter`."""
    required = {ANY_NEXT_STEP: TRUE}
    choose, negate, claim = diagrams.choose, diagrams.negate, diagrams.variable
    for i, node in enumerate(nodes):
        a, b, *_ = *(required[2 * operand] for operand in node.operands), FALSE, FALSE
        match node.operator:
            case "proposition":
                holds = TRUE if node.name in letter else FALSE
            case "true":
                holds = TRUE
            case "false":
                holds = FALSE
            case "last":
                holds = negate(claim(ANY_NEXT_STEP))
            case "negation":
                holds = negate(a)
            case "both":
                holds = choose(a, b, FALSE)
            case "either":
                holds = choose(a, TRUE, b)
            case "implies":
                holds = choose(a, b, TRUE)
            case "iff":
                holds = choose(a, b, negate(b))
            case "next":
                holds = claim(2 * node.operands[0])
            case "weak_next":
                holds = negate(claim(2 * node.operands[0] + 1))
            case "eventually":
                holds = choose(a, TRUE, claim(2 * i))
            case "always":
                holds = choose(a, negate(claim(2 * i + 1)), FALSE)
            case "until":
                holds = choose(b, TRUE, choose(a, claim(2 * i), FALSE))
            case "release":
                holds = choose(b, choose(a, TRUE, negate(claim(2 * i + 1))), FALSE)
        required[2 * i], required[2 * i + 1] = holds, negate(holds)
    return required

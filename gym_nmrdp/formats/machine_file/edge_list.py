"""Toro Icarte's text format: the initial state, the list of terminal states, then an edge a line."""

from functools import cache

import lark

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet
from gym_nmrdp.formats.machine_file.edges import MAX_EDGES, Edge, machine_from_edges
from gym_nmrdp.formats.syntax import Place, parse
from gym_nmrdp.machine import RewardMachine

GRAMMAR = r"""
initial: STATE
terminal: "[" (STATE ("," STATE)* ","?)? "]"
edge: "(" STATE "," STATE "," GUARD "," "ConstantRewardFunction"i "(" NUMBER ")" ")" ","?

STATE: /-?[0-9]{1,18}(?![0-9])/
GUARD: /'[^']*'|"[^"]*"/
%import common.SIGNED_NUMBER -> NUMBER
%ignore /\s+|#.*/
"""
EXPECTED = {
    "initial": "the initial state, such as 0. A comment starts with #",
    "terminal": "the list of terminal states, such as [2] or []",
    "edge": "an edge such as (0,1,'a&!b',ConstantRewardFunction(1))",
}


@cache
def _parser() -> lark.Lark:
    return lark.Lark(GRAMMAR, start=list(EXPECTED), parser="lalr")


def parse_edge_list(text: str, source: str, alphabet: Alphabet) -> RewardMachine:
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#")]
    if len(lines) - 2 > MAX_EDGES:
        raise checks.InputError(f"{source}: {len(lines) - 2:,} edges, and the limit is {MAX_EDGES:,}")
    kinds = ["initial", "terminal", *["edge"] * len(lines)]
    parsed = [
        (Place(source, n), parse(_parser(), line, kind, Place(source, n), EXPECTED[kind]))
        for (n, line), kind in zip(lines, kinds, strict=False)
    ]
    if len(parsed) < 3:
        raise checks.InputError(f"{source}: the file ends too soon. Expected {EXPECTED[kinds[len(parsed)]]}")
    edges = [
        Edge(
            int(start),
            int(end),
            guard[1:-1],
            checks.number(f"{place.inside(1, reward.column)}: the reward", float(reward)),
            place.inside(1, guard.column + 1),
        )
        for place, (start, end, guard, reward) in parsed[2:]
    ]
    return machine_from_edges(source, edges, alphabet, int(parsed[0][1][0]), set(map(int, parsed[1][1])), {})

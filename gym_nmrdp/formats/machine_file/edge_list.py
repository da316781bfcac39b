"""Toro Icarte's text format: the initial state, perhaps the list of terminal states, then an edge a line."""

import re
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
edge: "(" STATE "," STATE "," GUARD "," reward ")" ","?
reward: "ConstantRewardFunction"i "(" NUMBER ")" | NUMBER -> bare

STATE: /-?[0-9]{1,18}(?![0-9])/
GUARD: /'[^']*'|"[^"]*"/
%import common.SIGNED_NUMBER -> NUMBER
%ignore /\s+|#.*/
"""
EXPECTED = {
    "initial": "the initial state, such as 0. A comment starts with #",
    "terminal": "the list of terminal states, such as [2] or []",
    "edge": "an edge such as (0,1,'a&!b',ConstantRewardFunction(1)) or (0,1,'a',1)",
}
_CODE = re.compile(r"""[^'"#]*(?:'[^']*'|"[^"]*")\s*,\s*(?!ConstantRewardFunction\b)([a-z_][\w.]*)""", re.IGNORECASE)


@cache
def _parser() -> lark.Lark:
    return lark.Lark(GRAMMAR, start=list(EXPECTED), parser="lalr")


def parse_edge_list(text: str, source: str, alphabet: Alphabet) -> RewardMachine:
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#")]
    if len(lines) - 2 > MAX_EDGES:
        raise checks.InputError(f"{source}: {len(lines) - 2:,} edges, and the limit is {MAX_EDGES:,}")
    kinds = ["initial", *["terminal"] * any(line.lstrip()[0] != "(" for _, line in lines[1:2])]
    head, parsed = len(kinds), []
    for (n, line), kind in zip(lines, kinds + ["edge"] * len(lines), strict=False):
        if code := _CODE.match(line):
            where = Place(source, n, code.start(1) + 1)
            raise checks.InputError(f"{where}: the reward {code[1]} is code, which is never run. Give a number")
        parsed.append((Place(source, n), parse(_parser(), line, kind, Place(source, n), EXPECTED[kind])))
    if len(parsed) <= head:
        raise checks.InputError(
            f"{source}: the file ends too soon. Expected {EXPECTED['edge' if parsed else 'initial']}"
        )
    edges = []
    for place, (start, end, guard, paid) in parsed[head:]:
        (number,) = paid.children
        reward = checks.number(f"{place.inside(1, number.column)}: the reward", float(number))
        edges.append(Edge(int(start), int(end), guard[1:-1], reward, place.inside(1, guard.column + 1)))
    terminal = {int(state) for _, listed in parsed[1:head] for state in listed}
    bare = all(edge[3].data == "bare" for _, edge in parsed[head:])  # that dialect leaves out the loops
    return machine_from_edges(source, edges, alphabet, int(parsed[0][1][0]), terminal, {}, "stay" if bare else None)

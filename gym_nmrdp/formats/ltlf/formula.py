"""LTLf formulas and edge guards, parsed into a flat list so that no depth of nesting needs recursion."""

from functools import cache
from typing import NamedTuple

import lark

from gym_nmrdp import checks
from gym_nmrdp.formats.syntax import Place, parse

MAX_CHARACTERS = 20_000

GRAMMAR = r"""
ltlf: equivalence
?equivalence: implication | equivalence "<->" implication -> iff
?implication: disjunction | disjunction "->" implication -> implies
?disjunction: conjunction | disjunction _OR conjunction -> either
?conjunction: binary | conjunction _AND binary -> both
?binary: unary | unary "U" binary -> until | unary "R" binary -> release
?unary: "!" unary -> negation | "X" unary -> next | "WX" unary -> weak_next
      | "F" unary -> eventually | "G" unary -> always | "(" equivalence ")"
      | "last"i -> last | "true"i -> true | "false"i -> false | (NAME | QUOTED) -> proposition

guard: any
?any: all | any _OR all -> either
?all: literal | all _AND literal -> both
?literal: "!" literal -> negation | "(" any ")"
        | "true"i -> true | "false"i -> false | (NAME | QUOTED) -> proposition

_OR: /\|\|?/
_AND: /&&?/
NAME: /[^\W\d]\w*/
QUOTED: /"[^"\n]+"|'[^'\n]+'/
%ignore /\s+/
"""
EXPECTED = {
    "ltlf": "propositions joined by ! & | -> <-> X WX U R F G, with balanced brackets",
    "guard": "propositions joined by ! & |, with balanced brackets",
}


class Node(NamedTuple):
    """`operands` are positions of earlier nodes. Only a proposition has a `name`."""

    operator: str
    operands: tuple[int, ...] = ()
    name: str = ""


@cache
def _parser() -> lark.Lark:
    return lark.Lark(GRAMMAR, start=list(EXPECTED), parser="lalr")


def parse_formula(text: str, kind: str, known: list[str], place: Place) -> list[Node]:
    """The distinct subformulas of an "ltlf" or a "guard", each after its operands, the whole one last."""
    if not isinstance(text, str):
        raise checks.InputError(f"{place.source} must be text, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        raise checks.InputError(f"{place}: {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    root = parse(_parser(), text, kind, place, EXPECTED[kind])[0]
    nodes: dict[Node, int] = {}
    position: dict[int, int] = {}
    for tree in root.iter_subtrees():
        if tree.data == "proposition":
            token = tree.children[0]
            node = Node("proposition", name=str(token[1:-1] if token.type == "QUOTED" else token))
            if node.name not in known:
                error = checks.unknown("proposition", node.name, known)
                raise checks.InputError(f"{place.inside(token.line, token.column)}: {error}")
        else:
            node = Node(str(tree.data), tuple(position[id(child)] for child in tree.children))
        position[id(tree)] = nodes.setdefault(node, len(nodes))
    return list(nodes)

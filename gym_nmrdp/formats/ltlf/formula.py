"""Formulas and edge guards, parsed into a flat list so that no depth of nesting needs recursion."""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

import lark

from gym_nmrdp import checks
from gym_nmrdp.formats.ltlf.tokens import RESERVED, tokens
from gym_nmrdp.formats.syntax import Place

MAX_CHARACTERS = 200_000

# One grammar serves every logic, since each has only its own tokens.
GRAMMAR = r"""
start: choice
?choice: sequence | choice UNION sequence
?sequence: repeated | sequence THEN repeated
?repeated: equivalence | repeated POSTFIX
?equivalence: implication | equivalence IFF implication
?implication: exclusion | exclusion IMPLIES implication
?exclusion: disjunction | exclusion DIFFER disjunction
?disjunction: conjunction | disjunction EITHER conjunction
?conjunction: binary | conjunction BOTH binary
?binary: unary | unary BINARY binary
?unary: PREFIX unary | DIAMOND choice DIAMOND_END unary | BOX choice BOX_END unary | OPEN choice CLOSE
      | CONSTANT -> atom | NAME -> atom
%declare UNION THEN POSTFIX IFF IMPLIES DIFFER EITHER BOTH BINARY PREFIX DIAMOND DIAMOND_END BOX BOX_END OPEN CLOSE
%declare CONSTANT NAME
"""
EXPECTED = {
    "ltlf": "propositions joined by ! & | -> <-> X WX U R W M F G Y WY O H S, with balanced brackets",
    "ldlf": "a formula such as <true*; a; b>tt or [true*](a -> <true>b), with balanced brackets",
    "guard": "propositions joined by ! & |, with balanced brackets",
}
PATHS = {"step", "test", "then", "union", "star"}
PROPOSITIONAL = {"proposition", "true", "false", "negation", "both", "either", "implies", "iff", "differ"}


class Node(NamedTuple):
    """`operands` are positions of earlier nodes. A proposition has a `name`, and each part of a path has its own."""

    operator: str
    operands: tuple[int, ...] = ()
    name: str = ""


@cache
def _parser() -> lark.Lark:
    return lark.Lark(GRAMMAR, parser="lalr", lexer="basic")


def parse_formula(text: str, logic: str, known: Collection[str], place: Place) -> list[Node]:
    """The distinct subformulas of an "ltlf", an "ldlf" or a "guard", each after its operands, the whole one last."""
    if not isinstance(text, str):
        raise checks.InputError(f"{place.source} must be text, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        raise checks.InputError(f"{place}: {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    nodes, position = _Nodes(text, place), dict[int, int]()
    root = _tree(text, logic, known, place)
    for tree in root.iter_subtrees():
        operands = [position[id(x)] for x in tree.children if isinstance(x, lark.Tree)]
        token = next(x for x in tree.children if isinstance(x, lark.Token))
        position[id(tree)] = operands[0] if token.type == "OPEN" else nodes.add(token, operands)
    nodes.check_formula(position[id(root)], 0)
    return nodes.listed


def _tree(text: str, logic: str, known: Collection[str], place: Place) -> Any:
    parser, found, at = _parser().parse_interactive(""), "end", len(text.rstrip())
    try:
        for token in tokens(text, logic, known, place):
            found, at = repr(text[token.start : token.end]), token.start
            parser.feed_token(lark.Token(token.kind, token.meaning, token.start))
        found, at = "end", len(text.rstrip())
        return parser.feed_eof().children[0]  # type: ignore[no-untyped-call]
    except lark.UnexpectedToken:
        quote = "".join(f'. Write the proposition {x} as "{x}"' for x in RESERVED if x in known and logic == "ltlf")
        message = f"{place.after(text[:at])}: unexpected {found}. Expected {EXPECTED[logic]}{quote}"
        raise checks.InputError(message) from None


class _Nodes:
    """Shares equal subformulas, and keeps paths and formulas each in their place."""

    def __init__(self, text: str, place: Place) -> None:
        self.listed: list[Node] = []
        self._numbers: dict[Node, int] = {}
        self._propositional: set[int] = set()
        self._text, self._place = text, place

    def add(self, token: lark.Token, operands: list[int]) -> int:
        operator, at = str(token), token.start_pos or 0
        if token.type == "NAME":
            return self._number(Node("proposition", name=operator))
        if operator == "either" and any(self.listed[x].operator in PATHS for x in operands):
            operator = "union"
        paths = 1 if operator in ("diamond", "box") else len(operands) if operator in PATHS - {"test"} else 0
        for operand in operands[paths:]:
            self.check_formula(operand, at)
        return self._number(Node(operator, (*(self._path(x, at) for x in operands[:paths]), *operands[paths:])))

    def check_formula(self, number: int, at: int) -> None:
        if self.listed[number].operator in PATHS:
            raise self._error(at, "a regular expression needs a formula around it, as in <a; b*>end")

    def _path(self, number: int, at: int) -> int:
        if self.listed[number].operator in PATHS:
            return number
        if number not in self._propositional:
            raise self._error(at, "a step of a regular expression holds only propositions. To test a formula, add ?")
        return self._number(Node("step", (number,)))

    def _number(self, node: Node) -> int:
        node = node._replace(name=str(len(self.listed))) if node.operator in PATHS else node
        if (number := self._numbers.setdefault(node, len(self.listed))) == len(self.listed):
            self.listed.append(node)
            if node.operator in PROPOSITIONAL and self._propositional.issuperset(node.operands):
                self._propositional.add(number)
        return number

    def _error(self, at: int, message: str) -> checks.InputError:
        return checks.InputError(f"{self._place.after(self._text[:at])}: {message}")

"""Deterministic automata in the Hanoi Omega-Automata format, read over finite traces."""

import json
import re
from functools import cache
from typing import Any

import lark
import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet
from gym_nmrdp.arrays import Bools
from gym_nmrdp.formats.ltlf.tokens import UnknownProposition
from gym_nmrdp.formats.machine_file.edges import MAX_EDGES, Edge, guard_matches, machine_from_edges, truth_table
from gym_nmrdp.formats.syntax import Place, parse
from gym_nmrdp.machine import RewardMachine

MAX_CHARACTERS = 8 * 2**20
GRAMMAR = r"""
file: header* "--BODY--" state* "--END--"
header: KEY (INT | STRING | WORD)*
state: "State:" [GUARD] INT [STRING] [MARKS] edge*
edge: [GUARD] INT AND* [MARKS]

KEY: /[A-Za-z_][\w-]*:/
WORD: /@?[A-Za-z_][\w-]*+(?!:)|@\d[\w-]*|[!&|()]/
INT: /\d{1,9}(?!\d)/
AND: /&\s*\d+/
STRING: /"(\\.|[^"\\])*"/
GUARD: /\[[^\]]*\]/
MARKS: /\{[\d\s]*\}/
%ignore /\s+|\/\*(.|\n)*?\*\//
"""
EXPECTED = "one automaton: headers such as States: 2, then --BODY--, states and their edges, and --END--"
UNDERSTOOD = ("HOA:", "States:", "Start:", "AP:", "Alias:", "Acceptance:")


@cache
def _parser() -> lark.Lark:
    return lark.Lark(GRAMMAR, start=["file"], parser="lalr")


def parse_hoa(text: str, source: str, alphabet: Alphabet) -> RewardMachine:
    """`final` is 1 in the accepting states. A label with no edge rejects."""
    if len(text) > MAX_CHARACTERS or text.count("[") > MAX_EDGES:
        raise checks.InputError(f"{source}: the limit is {MAX_CHARACTERS:,} characters and {MAX_EDGES:,} edges")
    parts = parse(_parser(), text, "file", Place(source), EXPECTED)
    header = _Header(source, [x.children for x in parts if x.data == "header"], alphabet)
    edges, accepting = [], dict[int, float]()
    for state_guard, state, _, marks, *listed in (x.children for x in parts if x.data == "state"):
        if state_guard is not None:
            raise header.error(state, "labels on states are not read. Put them on the edges")
        if int(state) in accepting:
            raise header.error(state, f"state {state} is listed twice")
        accepting[int(state)] = header.all_accept or (header.marks_accept and "0" in re.findall(r"\d+", marks or ""))
        for number, (guard, target, *others, edge_marks) in enumerate(x.children for x in listed):
            if others or re.search(r"\d", edge_marks or ""):
                what = "universal branching" if others else "acceptance on transitions"
                raise header.error(target, f"{what} is not read. Write the automaton with accepting states")
            if guard is None and len(listed) != 2 ** len(header.holds):
                raise header.error(target, f"with implicit labels a state needs {2 ** len(header.holds)} edges")
            matches = header.implicit(number) if guard is None else header.matches(guard[1:-1], guard)
            edges.append(
                Edge(int(state), int(target), str(guard or number), 0.0, header.place(guard or target), matches)
            )
    for edge in edges:
        if edge.target not in accepting:
            raise checks.InputError(f"{edge.place}: state {edge.target} is not listed")
    return machine_from_edges(source, edges, alphabet, header.start, (), accepting, "fail", deterministic=True)


class _Header:
    def __init__(self, source: str, items: list[list[Any]], alphabet: Alphabet) -> None:
        self._source, self._n_labels, truth = source, len(alphabet), truth_table(alphabet)
        given: dict[str, list[Any]] = {}
        for key, *values in items:
            if key[0].isupper() and key not in UNDERSTOOD:
                raise self.error(key, f"the header {key} is not understood")
            if key in given and key == "Start:":
                raise self.error(key, "there are several start states, so the automaton is not deterministic")
            given[key] = [key, *values]
        for key in ("HOA:", "Start:", "Acceptance:"):
            if key not in given:
                raise checks.InputError(f"{source}: the header {key} is missing")
        version, start, acceptance = ("".join(given[key][1:]) for key in ("HOA:", "Start:", "Acceptance:"))
        if version != "v1":
            raise self.error(given["HOA:"][0], f"the version is {version}, and v1 is read")
        if not start.isdigit() or len(given["Start:"]) != 2:
            raise self.error(given["Start:"][0], "Start must be one state: universal branching is not read")
        condition = re.sub("[()]", "", acceptance)
        if condition not in ("1Inf0", "0t", "0f"):
            found = " ".join(given["Acceptance:"][1:2]) + " " + "".join(given["Acceptance:"][2:])
            raise self.error(
                given["Acceptance:"][0], f"the acceptance {found} has no reading on finite traces. Use Inf(0)"
            )
        self.start, self.all_accept, self.marks_accept = int(start), condition == "0t", condition == "1Inf0"

        self.holds: list[Bools] = []
        for token in given.get("AP:", [])[2:]:
            if (name := re.sub(r"\\(.)", r"\1", token[1:-1])) not in truth:
                raise UnknownProposition(f"{self.place(token)}: {checks.unknown('proposition', name, truth)}")
            self.holds.append(truth[name])
        self._truth = {str(number): holds for number, holds in enumerate(self.holds)}
        self._truth |= {"t": np.ones(len(alphabet), dtype=bool), "f": np.zeros(len(alphabet), dtype=bool)}
        for key, *values in items:
            if key == "Alias:" and values:
                self._truth[values[0]] = self.matches(" ".join(values[1:]), key)

    def matches(self, expression: str, token: Any) -> Bools:
        guard = re.sub(r"@?[\w-]+", lambda name: json.dumps(name[0]), re.sub(r"/\*.*?\*/", " ", expression))
        try:
            return guard_matches(guard, self._truth, self._n_labels, Place(""))
        except checks.InputError:
            raise self.error(
                token, f"cannot read the label {expression!r:.80} with {len(self.holds)} propositions"
            ) from None

    def implicit(self, number: int) -> Bools:
        return np.asarray(
            sum(holds * 2**bit for bit, holds in enumerate(self.holds)) + np.zeros(self._n_labels) == number
        )

    def place(self, token: Any) -> Place:
        return Place(self._source, token.line, token.column)

    def error(self, token: Any, message: str) -> checks.InputError:
        return checks.InputError(f"{self.place(token)}: {message}")

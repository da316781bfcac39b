"""Machines in DOT: ours, and AALpy's DFAs, Mealy machines and Moore machines."""

import html
import json
import re
import warnings
from typing import Any, NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, as_alphabet, label_name
from gym_nmrdp.arrays import Bools
from gym_nmrdp.formats.dot import CLOSE, OPEN, VERSION
from gym_nmrdp.formats.graphviz import read_graph
from gym_nmrdp.formats.machine_file.edges import MAX_EDGES, Edge, guard_matches, machine_from_edges, truth_table
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.machine import RewardMachine

MAX_CHARACTERS = 16 * 2**20
_ITEM = f"{OPEN}[^{CLOSE}]*{CLOSE}|[^,/{OPEN}]+"
_CAPTION = re.compile(f"((?:{_ITEM}|,)*+)(?:/(.*))?", re.DOTALL)


class Drawn(NamedTuple):
    """If it `accepts`, `final` is each state's worth, which is yet to be turned into reward."""

    machine: RewardMachine
    alphabet: Alphabet
    accepts: bool


def parse_dot(text: str, source: str, alphabet: Alphabet | None) -> Drawn:
    """A label with no edge changes nothing."""
    if len(text) > MAX_CHARACTERS or text.count("->") > MAX_EDGES:
        raise checks.InputError(f"{source}: the limit is {MAX_CHARACTERS:,} characters and {MAX_EDGES:,} edges")
    graph = read_graph(text, source)
    if not graph.is_directed():
        raise checks.InputError(f"{source}: the graph is not directed. Write digraph, and -> for its edges")
    own = _own_alphabet(graph, source)
    if (letters := own or alphabet) is None:
        raise checks.InputError(
            f"{source}: this graph does not list its labels, so it can only be read with an alphabet"
        )
    entries = [edge for edge in graph.edges_iter() if not _text(edge) and not graph.in_degree(edge[0])]
    if len(entries) != 1:
        raise checks.InputError(f"{source}: one edge with no label must point to the start, and {len(entries)} do")
    nodes = [node for node in graph.nodes_iter() if node != entries[0][0]]
    number, reader = {str(node): i for i, node in enumerate(nodes)}, _Captions(text, source, letters, bool(own))
    edges = [reader.edge(x, number[x[0]], number[x[1]]) for x in graph.edges_iter() if x[0] != entries[0][0]]
    reader.warn_of_unnamed_labels()
    finals, worths = ([reader.number(x, pattern) for x in nodes] for pattern in (r"\nfinal (.*)", r"\|([^|}]*)}?$"))
    worths = [
        1.0 if x.attr.get("shape") == "doublecircle" or x.attr.get("peripheries") == "2" else worth
        for x, worth in zip(nodes, worths, strict=True)
    ]
    if (accepts := any(worths)) and (any(finals) or any(edge.reward for edge in edges)):
        raise checks.InputError(f"{source}: it has both rewards and accepting states or outputs. Keep one kind")
    final = dict(enumerate(worths if accepts else finals))
    machine = machine_from_edges(source, edges, letters, number[entries[0][1]], (), final, "stay", deterministic=True)
    return Drawn(machine, letters, accepts)


def _own_alphabet(graph: Any, source: str) -> Alphabet | None:
    attributes = dict(graph.graph_attr)
    if attributes.get("format_version", str(VERSION)) != str(VERSION):
        raise checks.InputError(
            f"{source}: the format version is {attributes['format_version']}; this release reads {VERSION}"
        )
    try:
        return as_alphabet(json.loads(_unescaped(attributes["alphabet"]))) if "alphabet" in attributes else None
    except (ValueError, RecursionError) as error:
        raise checks.InputError(f"{source}: its alphabet cannot be read: {error}") from None


def _text(item: Any) -> str:
    return _unescaped(item.attr.get("label") or "").strip()


def _unescaped(text: str) -> str:
    return html.unescape(re.sub(r"&(?!#?\w+;)", "&amp;", re.sub(r"\\([\\n])", lambda x: x[1].replace("n", "\n"), text)))


class _Captions:
    """An edge's caption is a list of labels or a guard, and perhaps / and a reward."""

    def __init__(self, text: str, source: str, alphabet: Alphabet, ours: bool) -> None:
        self._text, self._source, self._alphabet, self._ours = text, source, alphabet, ours
        self._names, self._truth = np.array([label_name(letter) for letter in alphabet]), truth_table(alphabet)
        self._read: dict[str, tuple[Bools, float, Place]] = {}
        self._named = np.zeros(len(alphabet), dtype=bool)
        if len(set(alphabet)) < len(alphabet):
            raise checks.InputError(f"{source}: the alphabet names two labels alike, so they cannot be told apart")

    def edge(self, edge: Any, source: int, target: int) -> Edge:
        if (caption := _text(edge)) not in self._read:
            place, parts = self._place(edge.attr.get("label") or f"{edge[0]} ->"), _CAPTION.fullmatch(caption)
            if not caption or parts is None:
                raise checks.InputError(f"{place}: the edge {edge[0]} -> {edge[1]} has no label that can be read")
            if not self._ours and re.search(r":\s*[01]?\.?\d+$", caption):
                raise checks.InputError(
                    f"{place}: the edge {caption!r} has a probability, but a machine is deterministic"
                )
            reward = 0.0 if parts[2] is None else self._number(parts[2], place)
            self._read[caption] = self._matches(parts[1].strip(), place), reward, place
        matches, reward, place = self._read[caption]
        self._named |= matches
        return Edge(source, target, caption, reward, place, matches)

    def number(self, node: Any, pattern: str) -> float:
        found = re.search(pattern, _text(node))
        return 0.0 if found is None else self._number(found[1], self._place(node.attr["label"]))

    def warn_of_unnamed_labels(self) -> None:
        named = frozenset[str]().union(*(x for x, used in zip(self._alphabet, self._named, strict=True) if used))
        for letter, used in zip(self._alphabet, self._named, strict=True):
            if not self._ours and not used and letter & named:
                message = f"{self._source}: no edge names the label {label_name(letter)}, so it changes nothing"
                return warnings.warn(message, checks.TaskWarning, stacklevel=2)

    def _matches(self, inputs: str, place: Place) -> Bools:
        listed = "" if inputs == "any" else inputs.removeprefix("all but ")
        items = [x.strip() for x in re.findall(_ITEM, listed) if x.strip()]
        names = [x[1:-1] if x[0] == OPEN else x for x in items]
        names = [f"l{x}" if x.isdigit() and x not in self._names else x for x in names]
        if np.isin(names, self._names).all():
            return np.asarray(np.isin(self._names, names) ^ (listed != inputs))
        guard = names[0] if inputs.isdigit() else inputs.replace(",", "|")
        return guard_matches(guard, self._truth, len(self._names), place)

    def _number(self, text: str, place: Place) -> float:
        try:
            value = float({"true": "1", "false": "0"}.get(text.strip().lower(), text))
        except ValueError:
            raise checks.InputError(
                f"{place}: the output {text.strip()!r} is not a number, so it is no reward"
            ) from None
        return checks.number(f"{place}: the reward", value)

    def _place(self, written: str) -> Place:
        at = self._text.find(f'"{written}"') + 1 or self._text.find(written)
        return Place(self._source).after(self._text[: max(at, 0)])

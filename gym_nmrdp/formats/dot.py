"""Machines as Graphviz source."""

import json
import re

from gym_nmrdp.alphabet import AlphabetLike, as_alphabet, label_name, numbered
from gym_nmrdp.machine import RewardMachine

MAX_LISTED = 4
VERSION = 1
OPEN, CLOSE = "\u2039", "\u203a"  # around a name that would otherwise read as a list, a reward or a phrase


def edge_captions(
    machine: RewardMachine, alphabet: AlphabetLike | None, digits: str = ".3g"
) -> dict[tuple[int, int], list[str]]:
    """For each pair of states, a line "labels / reward" for each reward. Loops that pay nothing are left out."""
    letters = numbered(machine.n_labels) if alphabet is None else as_alphabet(alphabet, machine.n_labels)
    names = [_listable(label_name(letter)) for letter in letters]
    captions: dict[tuple[int, int], list[str]] = {}
    for u in range(machine.n_states):
        groups: dict[tuple[int, str], list[int]] = {}
        for label, (v, reward) in enumerate(zip(machine.next_state[u], machine.reward[u], strict=True)):
            if v != u or reward:
                groups.setdefault((int(v), f" / {_written(reward, digits)}" if reward else ""), []).append(label)
        for (v, paid), labels in groups.items():
            others = [name for label, name in enumerate(names) if label not in labels]
            listed = ", ".join(names[label] for label in labels)
            if len(labels) > max(MAX_LISTED, len(others)):
                listed = f"all but {', '.join(others)}" if others else "any"
            captions.setdefault((u, v), []).append(listed + paid)
    return captions


def state_caption(machine: RewardMachine, state: int, digits: str = ".3g") -> str:
    return f"{state}\nfinal {_written(machine.final[state], digits)}" if machine.final[state] else str(state)


def to_dot(machine: RewardMachine, alphabet: AlphabetLike | None = None) -> str:
    """The machine as Graphviz source, which `read_machine` reads back exactly."""
    letters = numbered(machine.n_labels) if alphabet is None else as_alphabet(alphabet, machine.n_labels)
    listed = json.dumps([sorted(letter) for letter in letters], ensure_ascii=False)
    lines = [
        "rankdir=LR",
        f"format_version={VERSION}",
        f"alphabet={quoted(listed)}",
        "start [shape=point]",
        "start -> 0",
    ]
    lines += [f"{u} [label={quoted(state_caption(machine, u, ''))}]" for u in range(machine.n_states)]
    for (u, v), captions in edge_captions(machine, letters, "").items():
        lines += [f"{u} -> {v} [label={quoted(caption)}]" for caption in captions]
    return "digraph machine {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _written(number: float, digits: str) -> str:
    return format(float(number), digits).removesuffix(".0")


def _listable(name: str) -> str:
    return OPEN + name + CLOSE if re.search(r"[,/]|^(any$|all but |\s)|\s$", name) else name


def quoted(text: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("&", "&amp;")):
        text = text.replace(special, escaped)
    return f'"{text}"'

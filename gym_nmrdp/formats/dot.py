"""Machines as Graphviz source."""

from gym_nmrdp.alphabet import AlphabetLike, as_alphabet, label_name, numbered
from gym_nmrdp.machine import RewardMachine

MAX_LISTED = 4


def edge_captions(machine: RewardMachine, alphabet: AlphabetLike | None) -> dict[tuple[int, int], list[str]]:
    """For each pair of states, a line "labels / reward" for each reward. Loops that pay nothing are left out."""
    letters = numbered(machine.n_labels) if alphabet is None else as_alphabet(alphabet, machine.n_labels)
    names = [label_name(letter) for letter in letters]
    captions: dict[tuple[int, int], list[str]] = {}
    for u in range(machine.n_states):
        groups: dict[tuple[int, str], list[int]] = {}
        for label, (v, reward) in enumerate(zip(machine.next_state[u], machine.reward[u], strict=True)):
            if v != u or reward:
                groups.setdefault((int(v), f" / {reward:.3g}" if reward else ""), []).append(label)
        for (v, paid), labels in groups.items():
            others = [name for label, name in enumerate(names) if label not in labels]
            listed = ", ".join(names[label] for label in labels)
            if len(labels) > max(MAX_LISTED, len(others)):
                listed = f"all but {', '.join(others)}" if others else "any"
            captions.setdefault((u, v), []).append(listed + paid)
    return captions


def state_caption(machine: RewardMachine, state: int) -> str:
    return f"{state}\nfinal {machine.final[state]:.3g}" if machine.final[state] else str(state)


def to_dot(machine: RewardMachine, alphabet: AlphabetLike | None = None) -> str:
    """The machine as Graphviz source."""
    lines = ["rankdir=LR", "start [shape=point]", "start -> 0"]
    lines += [f"{u} [label={_quoted(state_caption(machine, u))}]" for u in range(machine.n_states)]
    for (u, v), captions in edge_captions(machine, alphabet).items():
        lines += [f"{u} -> {v} [label={_quoted(caption)}]" for caption in captions]
    return "digraph machine {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("&", "&amp;")):
        text = text.replace(special, escaped)
    return f'"{text}"'

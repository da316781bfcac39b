"""An alphabet names the labels: label l stands for the set of propositions that hold on that step."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from gym_nmrdp.checks import InputError, unknown

MAX_PROPOSITIONS = 62  # so that a label fits a 64-bit integer

Alphabet = tuple[frozenset[str], ...]
AlphabetLike = Iterable[Collection[str]]


def as_alphabet(alphabet: AlphabetLike, n_labels: int | None = None) -> Alphabet:
    """Check a sequence of sets of names. A bare string is one name, and "" is the empty set."""
    try:
        letters = tuple(frozenset({x} - {""} if isinstance(x, str) else x) for x in alphabet)
    except TypeError:
        letters = ()
    ordered = not isinstance(alphabet, set | frozenset)
    if not letters or not ordered or not all(isinstance(name, str) for x in letters for name in x):
        raise InputError(f"an alphabet is a list of sets of names, like [set(), {{'a'}}], not {alphabet!r}")
    if n_labels is not None and len(letters) != n_labels:
        raise InputError(f"the alphabet has {len(letters)} labels, but the machine reads {n_labels}")
    return letters


def numbered(n_labels: int) -> Alphabet:
    return tuple(frozenset({f"l{label}"}) for label in range(n_labels))


def propositions(alphabet: Alphabet) -> list[str]:
    return sorted(frozenset().union(*alphabet))


def label_name(letter: frozenset[str]) -> str:
    """A label as text: its propositions joined by &, or - if it has none."""
    return "&".join(sorted(letter)) or "-"


class Subsets(Sequence[frozenset[str]]):
    """The alphabet of all sets of some propositions. Bit i of a label says whether `names[i]` holds."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(sorted(names) if isinstance(names, set | frozenset) else names)
        distinct = all(isinstance(name, str) for name in self.names) and len(set(self.names)) == len(self.names)
        if isinstance(names, str) or not distinct or len(self.names) > MAX_PROPOSITIONS:
            raise InputError(f"propositions must be a list of up to {MAX_PROPOSITIONS} distinct names, not {names!r}")
        self._bits = {name: 1 << bit for bit, name in enumerate(self.names)}

    def __len__(self) -> int:
        return 1 << len(self.names)

    def __getitem__(self, label: Any) -> Any:
        if not 0 <= label < len(self):
            raise IndexError(label)
        return frozenset(name for name, bit in self._bits.items() if label & bit)

    def number(self, letter: frozenset[str]) -> int:
        for name in letter.difference(self._bits):
            raise unknown("proposition", name, self.names)
        return sum(self._bits[name] for name in letter)

"""An alphabet names the labels: label l stands for the set of propositions that hold on that step."""

from collections.abc import Collection, Iterable

from gym_nmrdp.checks import InputError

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

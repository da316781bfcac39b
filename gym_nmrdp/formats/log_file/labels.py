"""What the text of a label means."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, label_name

NO_LABEL = frozenset({"", "-", "NaN", "nan", "NAN", "None", "<NA>", "NaT", "NA", "N/A", "#N/A", "null", "NULL"})
_WHOLE = re.compile(r"'?(-?\d+)(?:[.,]0*)?")
_CONTAINER = re.compile(r"(?:frozenset|set|array|list|tuple)\((.*?)(?:, dtype=.*)?\)|([\[{(].*[\]})])", re.DOTALL)
_ITEM = re.compile(r"""(?:np\.\w+\()?(?:'([^']*)'|"([^"]*)"|(-?\d+(?:\.0*)?)(?![\w.]))(?:\)(?=.))?""")


def whole_number(text: str) -> int | None:
    """Spreadsheets and pandas may write 3 as 3.0."""
    match = _WHOLE.fullmatch(text) if len(text) < 19 else None
    return int(match[1]) if match else None


def to_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def from_cell(cell: str) -> str:
    return cell[1:] if to_cell(cell[1:]) == cell else cell


def alphabet_of(texts: Sequence[str], source: str) -> tuple[Alphabet, list[int]]:
    """The alphabet in a fixed order, and the label of each text.

    `a&b` is two propositions, and so is Python's `['a', 'b']` or `{'a', 'b'}`. The number 3 is `l3`.
    """
    listed = [_listed(text.strip(), source) for text in texts]
    letters = [_joined(text.strip()) if x is None else x for text, x in zip(texts, listed, strict=True)]
    alphabet = tuple(sorted(set(letters), key=lambda x: (len(x), [(len(name), name) for name in sorted(x)])))
    uses = Counter(name for letter in alphabet for name in letter)
    for text, letter, known in zip(texts, letters, listed, strict=True):
        if known is None and len(letter) > 1:
            _check_is_several(text, [name for name in letter if uses[name] == 1], len(letter), source)
    seen: dict[str, str] = {}
    for name in map(label_name, alphabet):
        if (other := seen.setdefault(name.casefold(), name)) != name:
            warnings.warn(f"{source}: {other!r} and {name!r} are read as two labels", checks.TaskWarning, stacklevel=2)
    number = {letter: label for label, letter in enumerate(alphabet)}
    return alphabet or (frozenset(),), [number[letter] for letter in letters]


def _name(text: str) -> str:
    number = whole_number(text)
    return text if number is None else f"l{number}" if number >= 0 else str(number)


def _joined(text: str) -> frozenset[str]:
    if text in NO_LABEL:
        return frozenset()
    if whole_number(text) is not None:
        return frozenset({_name(text)})
    return frozenset(name.strip() for name in from_cell(text).split("&")) - {"", "-"}


def _listed(text: str, source: str) -> frozenset[str] | None:
    """The items of a list, a set or a tuple as Python and NumPy print them. None for any other text."""
    if not (container := _CONTAINER.fullmatch(text)):
        return None
    inside = container[1] or container[2] or ""
    if not (rest := _ITEM.sub("", inside).strip("[]{}(), \n")):
        names = (_name(number) if number else one + other for one, other, number in _ITEM.findall(inside))
        return frozenset(name.strip() for name in names) - {"", "-"}
    if container[1] or text[0] != "(" or re.search("[,'\"]", rest):
        raise checks.InputError(
            f"{source}: the label {text!r:.80} is not a list of quoted names. Write a&b or ['a', 'b']"
        )
    return None


def _check_is_several(text: str, only_here: list[str], count: int, source: str) -> None:
    """In a name such as `R&D page`, the parts occur nowhere else."""
    message = (
        f"{source}: the label {text!r:.80} may be one name, or {count} joined by &. For one name write [{text!r:.80}]"
    )
    if any(" " in name for name in only_here):
        raise checks.InputError(f"{message}, and for several list each in quotes")
    if len(only_here) == count:
        warnings.warn(f"{message}. It is read as {count}", checks.TaskWarning, stacklevel=3)

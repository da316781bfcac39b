"""The many spellings of formulas, as one set of tokens.

A word's meaning depends on where it stands. Between two operands only an operator can come, so `U` is one there and a
name elsewhere. Where an operand is due, a declared proposition wins over all but X, WX, F, G and the constants.
"""

import re
import warnings
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gym_nmrdp import checks
from gym_nmrdp.formats.syntax import Place


class UnknownProposition(checks.InputError):
    """A name that no label has."""


class Token(NamedTuple):
    """`kind` is a terminal of the grammar, and `meaning` an operator or a proposition's name."""

    kind: str
    meaning: str
    start: int
    end: int


def _spelled(kind: str = "", **spellings: str) -> dict[str, tuple[str, str]]:
    return {text: (kind or meaning.upper(), meaning) for meaning, texts in spellings.items() for text in texts.split()}


_BOOLEAN = _spelled(both="& && /\\ \u2227", either="| || \\/ \u2228", close=")")
_ARROWS = _spelled(iff="<-> <=> <--> \u2194 \u21d4", implies="-> => --> \u2192 \u21d2", differ="^ xor \u2295")
_BEFORE = _spelled(open="(") | _spelled("PREFIX", negation="! ~ \u00ac")
_BEFORE |= _spelled("CONSTANT", true="1 \u22a4", false="0 \u22a5")
_TEMPORAL = _spelled("PREFIX", eventually="<> \u25c7 \u25ca \u22c4", always="[] \u25a1 \u2610", next="\u25cb \u25ef")
SYMBOLS = {  # for each logic: those that may come before an operand, and after one
    "guard": (_BEFORE, _BOOLEAN),
    "ltlf": (
        _BEFORE | _TEMPORAL,
        _BOOLEAN
        | _ARROWS
        | _spelled("BINARY", until="U", release="R V", weak_until="W", strong_release="M", since="S"),
    ),
    "ldlf": (
        _BEFORE | _spelled(diamond="< \u27e8", box="["),
        _BOOLEAN
        | _ARROWS
        | _spelled(union="+", then=";", diamond_end="> \u27e9", box_end="]")
        | _spelled("POSTFIX", star="*", test="?"),
    ),
}
RESERVED = {"X": "next", "WX": "weak_next", "F": "eventually", "G": "always"}
LETTERS = RESERVED | {"N": "weak_next", "Y": "yesterday", "WY": "weak_yesterday", "O": "once", "H": "historically"}
CONSTANTS = {"guard": ("true", "false"), "ltlf": ("true", "false", "last"), "ldlf": ("true", "false")}
LDLF_CONSTANTS = ("tt", "ff", "end", "last")
ENDS_OPERAND = ("NAME", "CONSTANT", "CLOSE", "POSTFIX")

_SPACE, _WORD, _QUOTED = re.compile(r"\s*"), re.compile(r"[^\W\d]\w*"), re.compile(r""" "[^"\n]+" | '[^'\n]+' """, re.X)
_LETTER, _STRONG = re.compile("|".join(LETTERS)), re.compile(r"\s*\[\s*!\s*\]")


def tokens(text: str, logic: str, known: Collection[str], place: Place) -> list[Token]:
    """They end early with one of the kind "UNKNOWN" if the text holds something that is no token."""
    found: list[Token] = []
    spellings = [re.compile("|".join(map(re.escape, sorted(x, key=len, reverse=True)))) for x in SYMBOLS[logic]]
    at = 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        after = bool(found) and found[-1].kind in ENDS_OPERAND
        if not after and (word := _WORD.match(text, at) or _QUOTED.match(text, at)):
            found += _word(word, logic, known, place)
            if found[-1].meaning == "next" and found[-1].kind == "PREFIX" and (mark := _STRONG.match(text, word.end())):
                found[-1] = found[-1]._replace(meaning="strong_next", end=mark.end())
        elif symbol := spellings[after].match(text, at):
            found.append(Token(*SYMBOLS[logic][after][symbol[0]], *symbol.span()))
        else:
            return [*found, Token("UNKNOWN", "", at, word.end() if (word := _WORD.match(text, at)) else at + 1)]
        at = found[-1].end
    if any(x[:2] == ("PREFIX", "strong_next") for x in found):  # Spot's convention, in which a bare X is weak
        meant = {"next": "weak_next", "strong_next": "next"}
        return [x._replace(meaning=meant.get(x.meaning, x.meaning)) if x.kind == "PREFIX" else x for x in found]
    return found


def _word(match: re.Match[str], logic: str, known: Collection[str], place: Place) -> Iterator[Token]:
    """A name, a constant, or a run of operators that may end in one of those, such as GFa."""
    (start, end), quoted = match.span(), match[0][0] in "\"'"
    word = whole = match[0][1:-1] if quoted else match[0]
    while word:
        if not quoted and word.lower() in CONSTANTS[logic]:
            if word in known:
                where = place.after(match.string[:start])
                message = f'{where}: {word} is read as the constant. For the proposition, write "{word}" in quotes'
                warnings.warn(message, checks.TaskWarning, stacklevel=2)
            yield Token("CONSTANT", word.lower(), start, end)
        elif word in known and (quoted or logic != "ltlf" or word not in RESERVED):
            yield Token("NAME", word, start, end)
        elif not quoted and logic == "ldlf" and word.lower() in LDLF_CONSTANTS:
            yield Token("CONSTANT", word.lower(), start, end)
        elif not quoted and logic == "ltlf" and (letter := _LETTER.match(word)):
            yield Token("PREFIX", LETTERS[letter[0]], start, start + letter.end())
            word, start = word[letter.end() :], start + letter.end()
            continue
        else:
            where = place.after(match.string[: match.start()])
            raise UnknownProposition(f"{where}: {checks.unknown('proposition', whole, known)}")
        return

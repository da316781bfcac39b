"""Parsing with errors that say where."""

from typing import Any, NamedTuple

import lark

from gym_nmrdp.checks import InputError


class Place(NamedTuple):
    """Where a piece of text starts. Lines and columns count from 1."""

    source: str
    line: int = 1
    column: int = 1

    def inside(self, line: int, column: int) -> Place:
        """The place of a position within the text that starts here."""
        return Place(self.source, self.line + line - 1, column + (self.column - 1 if line == 1 else 0))

    def after(self, text: str) -> Place:
        return self.inside(text.count("\n") + 1, len(text) - text.rfind("\n"))

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}, column {self.column}"


def parse(parser: lark.Lark, text: str, start: str, place: Place, expected: str) -> list[Any]:
    """The children of the rule `start`."""
    try:
        return parser.parse(text, start).children
    except lark.UnexpectedCharacters as error:
        where, found = place.inside(error.line, error.column), repr(error.char)
    except lark.UnexpectedToken as error:
        ended = error.token.type == "$END"
        where = place.after(text.rstrip()) if ended else place.inside(error.line, error.column)
        found = "end" if ended else repr(str(error.token))
    raise InputError(f"{where}: unexpected {found}. Expected {expected}")

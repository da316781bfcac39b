"""Arguments and output that the commands share."""

import json
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from gym_nmrdp import InputError

output = Console(markup=False, highlight=False, emoji=False)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Task = Annotated[str, typer.Argument(help="A built-in id (see nmrdp list), a task file, or module:factory.")]
TaskOptions = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", help="An option of the task, such as size=5. Repeatable."),
]


def parse_options(pairs: Iterable[str] | None, read: Callable[[str], Any] | None = None) -> dict[str, Any]:
    """`name=value` pairs. Unless `read` says otherwise, a value is a number or true or false if it reads as one."""
    options: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or name in options:
            raise InputError(f"options are written name=value, each once, but got {pair!r}")
        options[name] = (read or _value)(text)
    return options


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _value(text: str) -> Any:
    for read in (int, float, lambda word: json.loads(word.lower())):
        try:
            return read(text)
        except ValueError:
            continue
    return text


def print_table(title: str, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    if not output.is_terminal:
        output.width = 200  # a pipe has no width to fit
    output.print(table)

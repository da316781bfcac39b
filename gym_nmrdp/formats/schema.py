"""TOML and JSON documents, checked against pydantic models, with errors that name the file, line and key."""

import re
import tomllib
import typing
from typing import Any

import pydantic

from gym_nmrdp import checks
from gym_nmrdp.formats.files import PathLike, read_text
from gym_nmrdp.formats.syntax import Place


class Table(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class Document:
    """A file's text, in which keys and values can be found again."""

    def __init__(self, path: PathLike, max_bytes: int) -> None:
        self.source, self.text = str(path), read_text(path, max_bytes)

    def toml[Model: Table](self, model: type[Model]) -> Model:
        try:
            data = tomllib.loads(self.text)
        except ValueError as error:
            raise checks.InputError(f"{self.source}: {error}") from None
        except RecursionError:
            raise checks.InputError(f"{self.source}: lists or tables are nested too deeply") from None
        return self.validate(model, data)

    def validate[Model: Table](self, model: type[Model], data: Any) -> Model:
        try:
            return model.model_validate(data)
        except pydantic.ValidationError as invalid:
            error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")  # a typo comes first
        keys = [key for key in error["loc"] if isinstance(key, str) and "[" not in key]
        name = ".".join(keys)
        if error["type"] == "missing":
            raise checks.InputError(f"{self.source}: {name} is missing")
        where = self.line_of(keys[-1]) if keys else self.source
        if error["type"] == "extra_forbidden":
            table = f" (in {'.'.join(keys[:-1])})" if keys[:-1] else ""
            raise checks.InputError(f"{where}{table}: {checks.unknown('key', keys[-1], _keys_of(model, keys[:-1]))}")
        raise checks.InputError(f"{where}: {name or 'the file'} is {error['input']!r:.80}. {error['msg']}")

    def line_of(self, key: str) -> str:
        """The line is given only where one line alone sets this key."""
        found = list(re.finditer(rf"(?:^|[\s{{,.\[\"])({re.escape(key)})\"?\s*[=\]:]", self.text))
        return (
            f"{self.source}, line {self.text.count(chr(10), 0, found[0].start(1)) + 1}"
            if len(found) == 1
            else self.source
        )

    def place_of(self, key: str, value: str, start: int = 0) -> tuple[Place, int]:
        """Where the string `value` of `key` starts, and its offset, looking from offset `start`."""
        for opening in re.compile(rf"\b{key}\s*=\s*(?:(?:\"\"\"|''')\n?|[\"'])").finditer(self.text, start):
            if self.text.startswith(value, opening.end()):
                before = self.text.count("\n", 0, opening.end()), self.text.rfind("\n", 0, opening.end())
                return Place(self.source, before[0] + 1, opening.end() - before[1]), opening.end()
        return Place(f"{self.source}, in {key}"), start  # it is written with escapes


def _keys_of(model: Any, path: list[str]) -> list[str]:
    for key in path:
        pending = [model.model_fields[key].annotation]
        while not (isinstance(model := pending.pop(), type) and issubclass(model, Table)):
            pending += typing.get_args(model)
    return [field.alias or name for name, field in model.model_fields.items()]

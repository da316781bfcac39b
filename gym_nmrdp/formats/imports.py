"""Users' code: what an import path names, and what it takes."""

import inspect
import pkgutil
import re
import sys
from annotationlib import Format
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gym_nmrdp.checks import InputError


def is_import_path(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"[\w.]+:[\w.]+", name) is not None and not Path(name).exists()


def imported(name: str, kind: str) -> Callable[..., Any]:
    """The class or function at `my_module:name`. The current folder is searched too."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's module, which may raise anything
        raise InputError(f"cannot import the {kind} {name!r}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InputError(f"{name!r} is not a class or a function that makes {'an' if kind == 'agent' else 'a'} {kind}")
    return found  # type: ignore[no-any-return]


def named_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Annotations are left as text, since they may name what only a type checker imports."""
    try:
        listed = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return []
    return [x for x in listed if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)]

"""Users' code, named by an import path."""

import pkgutil
import re
import sys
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

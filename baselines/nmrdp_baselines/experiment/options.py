"""An agent's options as JSON that depends on their values alone, and so is the same in every process."""

import functools
import hashlib
import json
import os
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_nmrdp import InputError

MAX_DEPTH = 50
MAX_LISTED = 100  # a larger array is known by its hash


def described(options: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in options.items():
        try:
            found[name] = _describe(value, ())
        except (TypeError, RecursionError) as error:
            raise InputError(f"the option {name} cannot be stored by its value: {error}") from None
    return found


def _describe(value: Any, within: tuple[int, ...]) -> Any:
    if id(value) in within:
        return f"the value {within.index(id(value))} levels in"
    if len(within) > MAX_DEPTH:
        raise TypeError(f"it is nested more than {MAX_DEPTH} deep")
    inner = functools.partial(_describe, within=(*within, id(value)))
    match value:
        case np.ndarray() | np.generic() if value.size <= MAX_LISTED or value.dtype == object:
            return inner(value.tolist())
        case np.ndarray():
            return _tagged("array", [str(value.dtype), value.shape, value.tobytes().hex()])
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            return list(map(inner, value))
        case set() | frozenset():
            return sorted(map(inner, value), key=json.dumps)
        case Mapping():
            return {key if isinstance(key, str) else json.dumps(inner(key)): inner(x) for key, x in value.items()}
        case bytes():
            return value.hex()
        case os.PathLike():
            return os.fspath(value)
        case types.ModuleType():
            return value.__name__
        case type() | types.BuiltinFunctionType() | np.ufunc():
            return f"{getattr(value, '__module__', 'numpy')}.{value.__name__}"
        case types.FunctionType():  # its code is in the agent's fingerprint, and its line tells two lambdas apart
            held = [cell.cell_contents for cell in value.__closure__ or ()], value.__defaults__, value.__kwdefaults__
            return _tagged(value.__qualname__, [value.__module__, value.__code__.co_firstlineno, inner(held)])
    reduced = value.__reduce_ex__(4)  # what copying it would take, which is its value
    if isinstance(reduced, str):
        return reduced
    parts = [list(part) if hasattr(part, "__next__") else part for part in reduced[1:]]
    return _tagged(type(value).__qualname__, inner(parts))


def _tagged(name: str, content: Any) -> str:
    return f"{name} {hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]}"

"""Checks on what users hand us. Kernels trust their input, so everything is checked here first."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp.arrays import Bools, Floats, Ints, frozen

MAX_TABLE_BYTES = 4 * 2**30
MAX_MAGNITUDE = 1e100  # squares and sums of rewards must stay finite
PROBABILITY_TOLERANCE = 1e-6  # admits float32 input


class InputError(ValueError):
    """Bad input. The message names the cause, and the command line shows it with no traceback."""


class TaskWarning(UserWarning):
    """A task or machine that is legal but probably not what its author meant."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name outside `known`, with a suggestion if one is near."""
    by_lower = {option.lower(): option for option in known}
    wanted = str(name).lower()
    near = [option for option in by_lower if wanted in (option, *option.split("-")[1:-1])]
    near = near or difflib.get_close_matches(wanted, by_lower, n=1)
    hint = f" Did you mean {by_lower[near[0]]!r}?" if near else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Known: {', '.join(by_lower.values()) or 'none'}")


def choice(kind: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise unknown(kind, value, options)
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def integer(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        whole = int(value)
        if low <= whole and (high is None or whole <= high):
            return whole
    limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be an integer {limits}, not {value!r}")


def number(
    name: str, value: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE, *, strict: bool = False
) -> float:
    """A number in [low, high], or in (low, high) if `strict`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not (low < value < high if strict else low <= value <= high):
        limits = f"above {low:g} and below {high:g}" if strict else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a number {limits}, not {value!r}")
    return float(value)


def discount(value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) <= 1:
        raise InputError(f"discount must be a number above 0 and at most 1, not {value!r}")
    return float(value)


def fits_in_memory(what: str, *shape: int, itemsize: int = 8) -> None:
    """Refuse a table past the stated limit before it is allocated."""
    size = math.prod(map(int, shape)) * itemsize
    if size > MAX_TABLE_BYTES:
        sides = " x ".join(f"{side:,}" for side in shape)
        raise InputError(
            f"too large for memory: {what} ({sides}) would take {size // 2**30:,} GiB, "
            f"and the limit for one table is {MAX_TABLE_BYTES // 2**30} GiB"
        )


def _refuse_first(name: str, array: Floats, bad: Bools, rule: str) -> None:
    if bad.any():
        where = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(f"{name}[{', '.join(map(str, where))}] is {array[where]:.10g}, but {rule}")


def floats(name: str, value: ArrayLike) -> Floats:
    """A private, read-only, finite copy."""
    try:
        given = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from None
    if given.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {given.dtype}")
    fits_in_memory(name, *given.shape)
    array = np.array(given, dtype=np.float64, order="C")
    bad = ~(np.abs(array) <= MAX_MAGNITUDE)
    _refuse_first(name, array, bad, f"it must be finite (at most {MAX_MAGNITUDE:g} in size)")
    return frozen(array)


def indices(name: str, value: ArrayLike, count: int) -> Ints:
    """A private, read-only copy of whole numbers in range(count)."""
    array = floats(name, value)
    _refuse_first(name, array, array != np.floor(array), "it must be a whole number")
    _refuse_first(name, array, (array < 0) | (array >= count), f"it must be from 0 to {count - 1}")
    return frozen(array.astype(np.int64))


def distributions(name: str, array: Floats) -> Floats:
    """Check that the last axis holds probabilities, and make them sum to 1 exactly."""
    _refuse_first(name, array, array < 0, "a probability cannot be negative")
    sums = array.sum(axis=-1, keepdims=True)
    bad = np.abs(sums - 1) > PROBABILITY_TOLERANCE
    if bad.any():
        where = np.unravel_index(bad.argmax(), bad.shape)
        place = f"[{', '.join(map(str, where[:-1]))}]" if array.ndim > 1 else ""
        raise InputError(f"{name}{place} sums to {sums[where]:.10g}, but probabilities must sum to 1")
    return frozen(np.asarray(array / sums))


def wrong_shape(name: str, found: tuple[int, ...], wanted: str) -> InputError:
    return InputError(f"{name} has shape {list(found)}, but it must be {wanted}")

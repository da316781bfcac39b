"""Reading and writing whole files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from gym_nmrdp.checks import InputError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike, max_bytes: int) -> str:
    with reading(path, max_bytes) as file:
        return file.read()


@contextmanager
def reading(path: PathLike, max_bytes: int) -> Iterator[TextIO]:
    try:
        size = Path(path).stat().st_size
        if size > max_bytes:
            raise InputError(f"{path}: the file has {size:,} bytes, and the limit is {max_bytes:,}")
        with Path(path).open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(f"{path}: {near!r} is not UTF-8 text. Save the file as UTF-8") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all."""
    partial = Path(f"{path}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

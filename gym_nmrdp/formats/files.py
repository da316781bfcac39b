"""Reading and writing whole files."""

import itertools
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from gym_nmrdp.checks import InputError

PathLike = str | os.PathLike[str]

MARK = "Written by gym-nmrdp"
HEAD_BYTES = 4096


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
    partial = Path(f"{path}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def unclaimed(path: Path, ours: str = MARK) -> Path:
    """Where to write a file whose name the user did not choose: `path`, or if that is someone else's, `name-2` and
    so on. A file is ours if the pattern `ours` is found near its start."""
    for number in itertools.count(1):
        candidate = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        if not os.path.lexists(candidate):
            break
        with suppress(OSError), candidate.open("rb") as file:
            if not candidate.is_symlink() and re.search(ours.encode(), file.read(HEAD_BYTES)):
                break
    return candidate

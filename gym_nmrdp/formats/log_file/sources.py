"""Opening a table's source. pandas reads Parquet and undoes compression, and is imported only for those."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from pandas.io.common import get_handle  # type: ignore[import-not-found,unused-ignore]

from gym_nmrdp import checks
from gym_nmrdp.formats.files import reading
from gym_nmrdp.formats.log_file.table import MAX_ROWS

MAX_BYTES, MAX_LINE = 4 * 2**30, 2**28
COMPRESSED, PARQUET = (".gz", ".bz2", ".xz", ".zip", ".zst", ".tar"), (".parquet", ".pq")


def as_frame(source: Any) -> Any:
    """A DataFrame with any named index as columns, or None for a text file."""
    if isinstance(source, str | Path) or hasattr(source, "__fspath__"):
        if Path(source).suffix.lower() not in PARQUET:
            return None
        source = _read_parquet(source)
    if not hasattr(source, "iloc") or not hasattr(source, "columns"):
        raise checks.InputError(f"expected a path or a pandas DataFrame, not {type(source).__name__}")
    return source.reset_index([name for name in source.index.names if name is not None and name not in source.columns])


def _read_parquet(path: Any) -> Any:
    try:
        import pyarrow.parquet

        if pyarrow.parquet.read_metadata(Path(path).absolute()).num_rows <= MAX_ROWS:
            return pd.read_parquet(Path(path).absolute())
    except ImportError:
        raise checks.InputError(f'{path}: Parquet needs pyarrow: pip install "gym-nmrdp[parquet]"') from None
    except (OSError, ValueError) as error:
        raise checks.InputError(f"{path}: {error}") from None
    raise checks.InputError(f"{path}: there are more rows than the limit of {MAX_ROWS:,}")


@contextmanager
def lines_of(path: Any) -> Iterator[Iterator[str]]:
    compressed = Path(path).suffix.lower() in COMPRESSED
    with reading(path, MAX_BYTES) as file:
        if not compressed:
            yield file
            return
        try:
            with get_handle(str(Path(path).absolute()), "r", encoding="utf-8-sig", compression="infer") as opened:
                opened.handle.reconfigure(newline=None)
                yield _limited(opened.handle, path)
        except checks.InputError, UnicodeDecodeError:
            raise
        except (
            OSError,
            EOFError,
            ValueError,
            ImportError,
            zlib.error,
            lzma.LZMAError,
            zipfile.BadZipFile,
            tarfile.TarError,
        ) as error:
            raise checks.InputError(f"{path}: cannot unpack it: {error}") from None


def _limited(file: Any, path: Any) -> Iterator[str]:
    size = 0
    while line := file.readline(MAX_LINE):
        if (size := size + len(line)) > MAX_BYTES or len(line) == MAX_LINE:
            raise checks.InputError(
                f"{path}: unpacked, it is past the limit of {MAX_BYTES:,} bytes, or {MAX_LINE:,} a line"
            )
        yield line

"""NumPy archives that hold a JSON record beside their arrays, and no pickle."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.formats.files import PathLike, replacing


def write_archive(path: PathLike, record: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez(file, record=np.array(json.dumps(record)), **arrays)


def read_archive(path: PathLike, max_bytes: int) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The message of its `InputError` gives the cause, and leaves naming the file to the caller."""
    try:
        with zipfile.ZipFile(path) as packed:
            checks.integer("its size in bytes", sum(entry.file_size for entry in packed.infolist()), 0, max_bytes)
            if (bad := packed.testzip()) is not None:
                raise ValueError(f"{bad} fails its checksum")
        with np.load(path, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive}
        record = json.loads(str(arrays.pop("record", "null")))
    except Exception as error:  # on damaged input zipfile, zlib and NumPy's header parser raise a dozen kinds
        raise checks.InputError(str(error) or type(error).__name__) from None
    if not isinstance(record, dict):
        raise checks.InputError("it holds no record of gym-nmrdp's")
    return record, arrays

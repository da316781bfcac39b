"""Array types, and arrays that stay read-only."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Actions = NDArray[np.int16]


def frozen[Array: NDArray[Any]](array: Array) -> Array:
    array.flags.writeable = False
    return array


class Immutable:
    """Keeps its arrays read-only through copying and pickling, which would otherwise make them writable."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def _freeze(self) -> None:
        for value in vars(self).values():
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, np.ndarray):
                    frozen(part)

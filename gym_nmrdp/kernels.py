"""The decorators that compile a kernel."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile with numba. A kernel calls only kernels of its own file: the cache misses edits to others."""
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install has nowhere to keep the cache
        return cast(Function, numba.njit(**options)(function))


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that only other kernels call, which is quicker to compile. It has no entry for Python."""
    return kernel(function, no_cpython_wrapper=True)


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A small kernel that other kernels call in their inner loops, where passing its arrays would cost the most."""
    return kernel(function, inline="always")


def borrowing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to arrays in its inner loops."""
    return kernel(function, _nrt=False)


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered for vector instructions. Their last bits then depend on the processor."""
    return kernel(function, fastmath={"reassoc", "contract"})

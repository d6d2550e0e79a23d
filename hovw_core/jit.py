"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep it on disk, and release the GIL while it runs.

    The disk cache notices changes to the function's own file only, so a kernel calls no
    kernel from another file.
    """
    compiled = numba.njit(
        cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
    )
    return cast(Function, compiled(function))

"""The one way that this package compiles a function."""

import threading
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_setting_up = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep it on disk, and release the GIL while it runs.

    The disk cache notices changes to the function's own file only, so a kernel calls no
    kernel from another file.
    """
    return cast(Function, _Kernel(function))


class _Kernel:
    """Puts off importing numba until the first call, which many runs never make."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._dispatcher or self._set_up())(*arguments, **named)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this kernel when another calls it."""
        return self._set_up()._numba_type_

    def _set_up(self) -> Any:
        with _setting_up:
            if self._dispatcher is None:
                from .jitcache import cached_dispatcher

                self._dispatcher = cached_dispatcher(self.py_func)
        return self._dispatcher

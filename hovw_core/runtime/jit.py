"""The one way that this package compiles a function."""

import hashlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from functools import cache, partial, update_wrapper
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

from .private import private_folder

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger("hovw")

# jitcache.py builds on the internals of numba up to this release. A later one gets numba's own
# cache, which opens more slowly; raise this once tests/plumbing/test_jit.py passes with it.
LAST_KNOWN_NUMBA = (0, 68)

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}
_setting_up = threading.Lock()
_defined: list[str] = []
_is_compiling_ahead = False
_interpreting = ContextVar("interpreting", default=False)
_seconds_to_spare = 0.05  # a quarter of what loading numba takes


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep it on disk, and release the GIL while it runs."""
    _defined.append(function.__name__)
    return cast(Function, _Kernel(function))


def load_compiler() -> None:
    """Import numba now if any kernel is in sight, so that forked workers need not."""
    if _defined:
        import_module("numba")


@contextmanager
def interpreted_if_brief(seconds: float) -> Iterator[None]:
    """Run kernels as plain Python, for a job that then takes about `seconds`, if numba is not
    loaded and such jobs have been few. The kernels must compute with whole numbers only."""
    global _seconds_to_spare
    _seconds_to_spare -= seconds
    token = _interpreting.set(_seconds_to_spare > 0 and "numba" not in sys.modules)
    try:
        yield
    finally:
        _interpreting.reset(token)


def _widening(value: Any) -> Any:
    """numba widens an array's bytes for arithmetic, where numpy would let them overflow."""
    return value.data if getattr(value, "dtype", None) == "uint8" else value


class _Kernel:
    """Puts off importing numba until the first call, which many runs never make."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._name = function.__qualname__
        self._dispatcher: Any = None
        self._callee: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._dispatcher is None and _interpreting.get():
            return self.py_func(*map(_widening, arguments), **named)
        return (self._dispatcher or self._set_up())(*arguments, **named)

    def compile_unless_taken(self, arguments: list[Any]) -> None:
        """Keep code for such arguments on disk. TimeoutError if another process is at it."""
        import numba

        dispatcher = self._set_up()
        dispatcher._cache.is_needed = False
        dispatcher.compile(tuple(map(numba.typeof, arguments)))

    def __reduce__(self) -> str:
        return self._name

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this kernel when another calls it. It is kept only as a part of that."""
        import numba

        with _setting_up:
            if self._callee is None:
                self._callee = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(self._named())
        return self._callee._numba_type_

    def _set_up(self) -> Any:
        with _setting_up:
            if self._dispatcher is None:
                self._dispatcher = _dispatcher(self._named())
        return self._dispatcher

    def _named(self) -> Callable[..., Any]:
        """numba names its files and symbols after the function. With the fingerprint in that name,
        old code is never found, even if the new could not be written."""
        self.py_func.__qualname__ = f"{self._name}_{_fingerprint(self)}"
        return self.py_func


def _fingerprint(compiled: _Kernel) -> str:
    import numba

    digest = hashlib.sha256(numba.__version__.encode())
    for piece in (_digest_of(__file__), *_frozen(compiled, set())):
        digest.update(piece + b"\0")
    return digest.hexdigest()[:16]


@cache
def _digest_of(source: str) -> bytes:
    return hashlib.sha256(Path(source).read_bytes()).digest()


def _frozen(value: Any, seen: set[_Kernel]) -> Iterator[bytes]:
    """What compiling fixes of a value: for a kernel, its file and every global that it reads."""
    if isinstance(value, _Kernel) and value not in seen:
        seen.add(value)
        code = value.py_func.__code__
        with suppress(OSError):  # Without its source, numba keeps nothing.
            yield _digest_of(code.co_filename)
        names = sorted(set(_names(code)))
        for found in _named(value.py_func.__globals__, names):
            # A module's attributes are among the names too, as in `limits.MAX_SIDE`.
            for each in _named(vars(found), names) if isinstance(found, ModuleType) else [found]:
                yield from _frozen(each, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _frozen(item, seen)
    elif isinstance(value, int | float | complex | str | bytes | Enum | type | None):
        yield repr(value).encode()
    elif hasattr(value, "dtype") and hasattr(value, "tobytes"):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _named(namespace: dict[str, Any], names: list[str]) -> list[Any]:
    return [namespace[name] for name in names if name in namespace]


def _dispatcher(function: Callable[..., Any]) -> Any:
    import numba

    config: Any = numba.config
    with suppress(RuntimeError):  # as numba says that it finds no folder to write to
        return _cached(function)
    usual = config.CACHE_DIR
    try:
        config.CACHE_DIR = private_folder()
        return _cached(function)
    except (OSError, RuntimeError):
        log.info("no folder can hold compiled code, so every run compiles; set NUMBA_CACHE_DIR")
        return numba.njit(**_OPTIONS)(function)
    finally:
        config.CACHE_DIR = usual


def _cached(function: Callable[..., Any]) -> Any:
    import numba

    if numba.config.DISABLE_JIT or numba.version_info.short > LAST_KNOWN_NUMBA:
        return numba.njit(cache=True, **_OPTIONS)(function)
    from .jitcache import with_quick_cache

    name = f"{function.__module__}.{function.__name__}"
    return with_quick_cache(numba.njit(**_OPTIONS)(function), partial(_compile_ahead, name))


def _compile_ahead(name: str) -> None:
    from . import ahead

    global _is_compiling_ahead
    with suppress(OSError):
        if not _is_compiling_ahead and ahead.would_gain(name):
            _is_compiling_ahead = True
            ahead.start(name, private_folder())

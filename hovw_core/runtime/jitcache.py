"""numba's disk cache, made quick to open and safe on read-only and shared machines.

This is the only module that touches numba's internals; tests/plumbing/test_jit.py covers each use.
"""

import fcntl
import logging
import os
import pickle
import stat
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from .. import __version__

log = logging.getLogger("hovw")

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def cached_dispatcher(function: Callable[..., Any]) -> Any:
    """`numba.njit(cache=True)`, except that one process compiles while the others wait."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    if numba.config.DISABLE_JIT:
        return dispatcher
    try:
        cache = dispatcher._cache = _Cache(function)
    except RuntimeError:
        log.info("no folder can hold compiled code, so every run compiles; set NUMBA_CACHE_DIR")
        return dispatcher
    compile_unlocked = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        # numba's own lock comes first, as it does when one kernel's compilation starts another's.
        with global_compiler_lock, cache.held_locks:
            return compile_unlocked(signature)

    dispatcher.compile = compile_locked
    return dispatcher


class _PrivateTemporaryLocator(caching.InTreeCacheLocator):
    """For when the package and HOME are both read-only. The cache holds code that will be run,
    so the folder must belong to this user alone."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._root = Path(tempfile.gettempdir()) / f"hovw-cache-{os.getuid()}"
        self._cache_path = str(self._root / self.get_suitable_cache_subpath(file))

    def ensure_cache_path(self) -> None:
        self._root.mkdir(mode=0o700, exist_ok=True)
        found = self._root.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise PermissionError(f"{self._root} is not private")
        super().ensure_cache_path()

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Any:
        with suppress(OSError):  # There may be no temporary folder either.
            return super().from_function(function, file)
        return None


class _CacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = [*caching.CacheImpl._locator_classes, _PrivateTemporaryLocator]  # noqa: RUF012

    def reduce(self, cres: Any) -> Any:
        # Unpickling a callee's environment imports its module: for np.sort, all of scipy.linalg.
        # Compiled code reads only the constants there, so those without any can go.
        *rest, environments = super().reduce(cres)
        return (*rest, tuple(each for each in environments if each.consts))


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImpl

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.held_locks = ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import every implementation that it has, and SciPy with them.
        # Code that is already compiled needs only the memory manager.
        rtsys.initialize(target_context)
        found = self._load(sig, target_context)
        if found is None:
            self._lock()
            found = self._load(sig, target_context)
        if found is None:
            log.info("compiling for this machine; this is done once, and takes some seconds")
            target_context.refresh()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk the next run compiles again.
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # A kernel may have frozen a constant from another file of another release.
        return super()._index_key(sig, codegen), __version__

    def _load(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):  # Damaged, as after a power cut.
                self.flush()
            return None

    def _lock(self) -> None:
        """Held until the compilation ends. Without it, two writers can also mix up the index."""
        with suppress(OSError):
            path = Path(self.cache_path) / f"{self._impl.filename_base}.lock"
            fcntl.flock(self.held_locks.enter_context(path.open("ab")), fcntl.LOCK_EX)

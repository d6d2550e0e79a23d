"""numba's disk cache, but quicker to open, and one process compiles while the others wait.

This is the only module that touches numba's internals; tests/plumbing/test_jit.py covers each use.
"""

import logging
import math
import pickle
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import _nrt_python

from .locks import locked

log = logging.getLogger("hovw")


def with_quick_cache(dispatcher: Any, before_compiling: Callable[[], None]) -> Any:
    kept = dispatcher._cache = _Cache(dispatcher.py_func, before_compiling)
    compile_unlocked = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        # numba's own lock comes first, as it does when a kernel's compilation starts another's.
        with global_compiler_lock, kept.held_locks:
            return compile_unlocked(signature)

    dispatcher.compile = compile_locked
    return dispatcher


class _CacheImpl(caching.CompileResultCacheImpl):
    def reduce(self, cres: Any) -> Any:
        # Unpickling a callee's environment imports its module: for np.sort, all of scipy.linalg.
        # Compiled code reads only the constants there, so those without any can go.
        (name, kind, (code, _)), described, *rest, environments = super().reduce(cres)
        # No other kernel is linked to this copy, so its entry points can stand for its bitcode.
        entries = described.llvm_func_name, described.llvm_cpython_wrapper_name
        outline = "".join(f'define void @"{entry}"() {{ ret void }}\n' for entry in entries)
        library = name, kind, (code, llvm.parse_assembly(outline).as_bitcode())
        return library, described, *rest, tuple(each for each in environments if each.consts)


@cache
def _link_memory_manager() -> None:
    """Each kernel has the part of it that numba would compile here."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImpl

    def __init__(self, function: Callable[..., Any], before_compiling: Callable[[], None]) -> None:
        super().__init__(function)
        self._before_compiling = before_compiling
        self.is_needed = True  # False where a kernel is only compiled for other processes
        self.held_locks = ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import every implementation that it has, and SciPy with them.
        # Code that is already compiled needs only the memory manager.
        _link_memory_manager()
        found = self._load(sig, target_context)
        if found is None:
            self._lock()
            found = self._load(sig, target_context)
        if found is None:
            log.info("compiling for this machine; this is done once, and takes some seconds")
            if self.is_needed:
                self._before_compiling()
            target_context.refresh()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk the next run compiles again.
            super().save_overload(sig, data)

    def _load(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):  # Damaged, as after a power cut.
                for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*nb[ci]"):
                    path.unlink()
            return None

    def _lock(self) -> None:
        """Held until the compilation ends. Without it, two writers can also mix up the index."""
        path = Path(self.cache_path) / f"{self._impl.filename_base}.lock"
        with suppress(OSError) if self.is_needed else nullcontext():
            self.held_locks.enter_context(locked(path, math.inf if self.is_needed else 0))

"""libtiff's complaints, which it would print on standard error beside our one line."""

import contextvars
import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from PIL import _imaging

_complaints: contextvars.ContextVar[list[bytes]] = contextvars.ContextVar("libtiff_complaints")


@contextmanager
def libtiff_complaints() -> Iterator[list[bytes]]:
    """A list that gains the name of each libtiff function that complains within the block."""
    _install_handler()
    token = _complaints.set([])
    try:
        yield _complaints.get()
    finally:
        _complaints.reset(token)


@functools.cache
def _install_handler() -> object:
    """Returns the callback, so that the cache keeps it alive."""
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p)
    handler = signature(lambda function, *_: _complaints.get([]).append(function or b""))
    # Pillow has no call for this, and a statically linked build hides the symbol.
    with suppress(OSError, AttributeError):
        ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(handler)
    return handler

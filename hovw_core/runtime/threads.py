"""BLAS threads only burn time on one mark's small matrices: four times the CPU, on two cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For callers of the library; the commands and workers start with one thread."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        yield
        return
    with _pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

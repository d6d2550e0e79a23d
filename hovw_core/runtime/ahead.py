"""The first run on a machine: other processes compile the kernels that it is about to call.

kernel_calls.txt has the usual calls in order, from benchmarks/kernel_calls.py. A line that is out
of date or missing only costs time.
"""

import os
import subprocess
import sys
import threading
from ast import literal_eval
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from .cores import cpu_count
from .locks import locked

CALLS = Path(__file__).with_name("kernel_calls.txt")

_MOST_COMPILERS = 4  # each takes 300 MB


def _calls_after(kernel: str) -> list[tuple[Any, ...]]:
    """Each is a kernel's full name, and then its arguments. None follow one that is not listed."""
    calls = [literal_eval(line) for line in CALLS.read_text().splitlines()]
    return next((calls[n + 1 :] for n, call in enumerate(calls) if call[0] == kernel), [])


def would_gain(kernel: str) -> bool:
    return cpu_count() > 1 and bool(_calls_after(kernel))


def start(kernel: str, locks: str) -> None:
    """The compilers end with this process, if not before. `locks` is a folder that they share."""
    lifeline, _ = os.pipe()
    with os.fdopen(lifeline) as stdin:
        subprocess.run(
            [sys.executable, "-P", "-m", __name__, kernel, locks],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )


def _compile(kernel: str) -> None:
    for name, *arguments in _calls_after(kernel):
        module, function = name.rsplit(".", 1)
        with suppress(Exception):  # Whoever calls it will meet any error, and report it.
            examples = [_example(*argument) for argument in arguments]
            getattr(import_module(module), function).compile_unless_taken(examples)


def _example(dtype: Any, rank: int, writable: bool) -> Any:
    import numpy as np

    array = np.empty((1,) * rank, dtype)
    array.flags.writeable = writable
    return array if rank else array[()]


def _end_with_starter() -> None:
    os.read(0, 1)
    os._exit(0)


def _main(kernel: str, locks: str) -> None:
    """Ends at once, and leaves children that nobody need wait for."""
    import gc

    gc.set_threshold(100_000)
    for number in range(min(cpu_count(), _MOST_COMPILERS)):
        if not os.fork():
            threading.Thread(target=_end_with_starter, daemon=True).start()
            # Many workers may ask at once.
            with suppress(OSError), locked(Path(locks, f"compiler-{number}.lock"), 0):
                _compile(kernel)
            os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])

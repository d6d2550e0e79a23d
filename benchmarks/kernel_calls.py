"""List the kernels that a build and a search call, for the first run to compile on every core.

python benchmarks/kernel_calls.py > hovw_core/runtime/kernel_calls.txt
"""

import tempfile
from pathlib import Path

import numba  # noqa: F401  (without it, brief jobs are not compiled)
import numpy as np

from hovw_core import Index
from hovw_core.runtime.jit import _Kernel

MARKS = Path(__file__).resolve().parent.parent / "examples" / "marks"


def described(argument):
    array = np.asarray(argument)
    return np.lib.format.dtype_to_descr(array.dtype), array.ndim, array.flags.writeable


def main():
    calls, call = {}, _Kernel.__call__

    def noting(kernel, *arguments):
        calls[repr((f"{kernel.__module__}.{kernel.__name__}", *map(described, arguments)))] = None
        return call(kernel, *arguments)

    _Kernel.__call__ = noting
    with tempfile.TemporaryDirectory() as folder, Index.build(folder, MARKS, jobs=1) as index:
        index.search(MARKS / "fox-wordmark.png")
    print(*calls, sep="\n")


if __name__ == "__main__":
    main()

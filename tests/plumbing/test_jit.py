"""Each test runs a tiny package of kernels in a fresh process, as the cache is per process."""

import os
import stat
import subprocess
import sys

import pytest

KERNELS = """
import numpy as np
import constants
from constants import WEIGHTS
from hovw_core.runtime.jit import kernel

@kernel
def inner(values):
    return np.ptp(values) * WEIGHTS[0]

@kernel
def outer(values):
    return inner(values) + constants.OFFSET
"""
CONSTANTS = "import numpy\nOFFSET = {}\nWEIGHTS = numpy.array([{}])"
PROGRAM = """
import logging, sys
import numpy as np
import kernels
from hovw_core.runtime import jit
assert "numba" not in sys.modules
logging.basicConfig(level="INFO")
exec(sys.argv[2])
assert kernels.outer(np.array([3.0, 7.0])) == int(sys.argv[1])
print("scipy.linalg" in sys.modules)
"""


@pytest.fixture
def start(tmp_path):
    """Neither the package nor HOME can hold a cache, not even for root."""
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "constants.py").write_text(CONSTANTS.format(1, 1))
    (tmp_path / "__pycache__").touch()
    environment = {"HOME": os.devnull, "TMPDIR": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    return lambda expected=5, first="": subprocess.Popen(
        [sys.executable, "-c", PROGRAM, str(expected), first],
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def finish(process):
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0, output
    return output


def test_one_process_compiles_into_a_private_folder_and_others_load_quickly(start, tmp_path):
    outputs = sorted(map(finish, [start(), start()]), key=len)
    assert outputs[0] == "False\n"
    assert "compiling" in outputs[1]
    cache = tmp_path / f"hovw-cache-{os.getuid()}"
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700

    [damaged] = cache.rglob("*outer*.nbc")
    damaged.write_bytes(b"")
    assert "compiling" in finish(start())


def test_a_folder_that_others_can_write_is_not_used(start, tmp_path):
    cache = tmp_path / f"hovw-cache-{os.getuid()}"
    cache.mkdir()
    cache.chmod(0o777)
    assert "every run compiles" in finish(start())
    assert not list(cache.iterdir())


def test_a_failed_write_does_not_bring_old_code_back(start, tmp_path):
    finish(start())
    (tmp_path / "kernels.py").write_text(KERNELS.replace("+ constants", "- constants"))
    # There is room for numba's list of files, but not for the code.
    finish(start(3, "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (4000, 4000))"))
    assert "compiling" in finish(start(3))


@pytest.mark.parametrize("first", ["", "jit.LAST_KNOWN_NUMBA = 0, 0"], ids=["known", "later"])
def test_constants_of_another_file_are_noticed_with_any_numba(first, start, tmp_path):
    for offset, weight in (1, 1), (2, 1), (2, 3), (1, 1):
        (tmp_path / "constants.py").write_text(CONSTANTS.format(offset, weight))
        finish(start(4 * weight + offset, first))
    assert len(list(tmp_path.rglob("*outer*.nbc"))) == 3

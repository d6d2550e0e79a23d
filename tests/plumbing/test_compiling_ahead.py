"""The first run on a machine, in which other processes compile what it is about to call."""

import os
import sys
from pathlib import Path

import pytest

from hovw_core.runtime import ahead
from hovw_core.runtime.cores import cpu_count
from hovw_core.runtime.locks import locked

RECIPE = Path(__file__).parents[2] / "benchmarks" / "kernel_calls.py"
FIRST_RUN = """
import logging, os, sys, time
from pathlib import Path
import numpy as np
from hovw_core.channels.wording import letters

data, ends = np.frombuffer(b"", np.uint8), np.zeros(0, np.int64)
letters._count_names(data, ends)
while not any(Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*_find_names*.nbc")):
    time.sleep(0.05)
logging.basicConfig(level="INFO")
assert letters._find_names(data, ends, np.zeros(0, letters.NAME))
"""


def test_most_calls_are_listed(run):
    calls = set(run(sys.executable, RECIPE).stdout.decode().splitlines())
    missing = calls - set(ahead.CALLS.read_text().splitlines())
    assert len(missing) < len(calls) / 5, f"run {RECIPE.name} again"


@pytest.mark.skipif(cpu_count() == 1, reason="needs a second core")
def test_the_next_kernel_is_compiled_by_processes_that_end_with_the_run(run, tmp_path):
    folders = {"NUMBA_CACHE_DIR": str(tmp_path / "compiled"), "TMPDIR": str(tmp_path)}
    assert not run(sys.executable, "-c", FIRST_RUN, env=os.environ | folders).stderr
    locks = list(tmp_path.glob("hovw-cache-*/compiler-*.lock"))
    assert len(locks) > 1
    for lock in locks:
        with locked(lock, 60):
            pass
    assert not any(tmp_path.rglob("*elastic_distances*.nbc"))  # the last on the list

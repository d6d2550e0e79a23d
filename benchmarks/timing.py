"""Wall time, CPU time and peak memory of a command and all the processes that it starts."""

import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # resident, summed over the processes; mapped files count


def cost_of(*command, lines: Iterable[bytes] = (), cwd: Path | None = None) -> Cost:
    """Run a command, or one string in the shell, with `lines` as its input and no output."""
    words = ["bash", "-o", "pipefail", "-c", *command] if len(command) == 1 else command
    began = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, words)),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=ENVIRONMENT,
        cwd=cwd,
    )
    peaks, ended = [0], threading.Event()
    threading.Thread(target=_watch, args=(process.pid, peaks, ended), daemon=True).start()
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.writelines(lines)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(
        round(seconds, 3), round(usage.ru_utime + usage.ru_stime, 3), round(max(peaks) / 1e6)
    )


def median_cost(*command, runs: int = 7, cwd: Path | None = None) -> Cost:
    """After one run to warm the caches."""
    costs = [cost_of(*command, cwd=cwd) for _ in range(runs + 1)][1:]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def median_ms(function: Callable, inputs: Iterable) -> float:
    """The median time of a call in this process."""
    times = []
    for given in inputs:
        began = time.perf_counter()
        function(given)
        times.append(time.perf_counter() - began)
    return round(1000 * statistics.median(times), 2)


def _watch(pid: int, peaks: list[int], ended: threading.Event) -> None:
    while not ended.wait(min(0.25, 0.02 * len(peaks))):
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            peaks.append(sum(p.memory_info().rss for p in (root, *root.children(recursive=True))))

"""A worker that starts as a copy of this process, and so has nothing to import."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def is_safe() -> bool:
    """Only Linux tells of every thread. A copy would wait for ever on another thread's lock."""
    # Libraries choose their count of threads as they load: unless told, for the whole machine.
    if "torch" in sys.modules or os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        return False
    with suppress(OSError):
        return len([*Path("/proc/self/task").iterdir()]) == 1
    return False


class Fork:
    """Runs `main` on two pipes, as its descriptors 0 and 1. It is driven like a `Popen`."""

    def __init__(self, main: Callable[[], object]) -> None:
        (requests, asking), (hearing, replies) = os.pipe(), os.pipe()
        # Until it is in a session of its own, Ctrl-C would unwind the parent's stack in the copy.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self.pid = os.fork()
            if not self.pid:
                try:
                    _detach(requests, replies)
                    signal.pthread_sigmask(signal.SIG_SETMASK, usual)
                    main()
                finally:
                    os._exit(1)
        finally:
            os.close(requests)
            os.close(replies)
            self.stdin, self.stdout = os.fdopen(asking, "wb"), os.fdopen(hearing, "rb")
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)
        self.returncode: int | None = None
        self._reaping = threading.Lock()

    def kill(self) -> None:
        with self._reaping, suppress(ProcessLookupError):
            if self.returncode is None:
                os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> int:
        """After `kill`."""
        with self._reaping:
            if self.returncode is None:
                self.returncode = 0  # where SIGCHLD is ignored, there is nobody to wait for
                with suppress(ChildProcessError):
                    self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            return self.returncode


def _detach(requests: int, replies: int) -> None:
    """Let go of the parent's files, locks and signal handlers."""
    gc.freeze()  # Its garbage is not ours to finalise.
    os.setsid()
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    os.dup2(requests, 0)
    os.dup2(replies, 1)
    # Their numbers stay taken: the parent's objects, such as a log, may still write to them.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        if descriptor > 2 and descriptor != nowhere:
            os.dup2(nowhere, descriptor, inheritable=False)
    sys.stdout = sys.stderr

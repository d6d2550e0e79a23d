"""A worker process, and the handle through which `parallel` drives it.

A worker is a copy of its parent where that is safe, and otherwise a fresh interpreter:
`multiprocessing` would import the caller's script again. The pickles never leave the private pipes.
"""

import logging
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from ..errors import BadImageError, BadRecordError, HovwError

if TYPE_CHECKING:
    import subprocess

    from .forking import Fork

log = logging.getLogger("hovw")

_ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"),
        *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS"),
    ),
    "1",
)
_START_ATTEMPTS = 3
_FINISHED = object()


class Failure(NamedTuple):
    """Stands for the result of one item that could not be done."""

    error: BadImageError | BadRecordError


class Outcome(NamedTuple):
    """A batch's results, and the seconds that they took."""

    results: list[Any]
    seconds: float


def attempt(function: Callable[[Any], Any], item: Any) -> Any:
    """`function(item)`, or a Failure if the fault lies with this item.

    Errors that the next item would meet too, such as a missing model or a full disk, are raised.
    """
    try:
        return function(item)
    except (BadImageError, BadRecordError) as error:
        if os.environ.get("HOVW_DEBUG"):
            log.exception("while processing an item")
        return Failure(type(error)(str(error)))
    except (HovwError, OSError, ImportError):
        raise
    except MemoryError:
        return Failure(BadImageError("out of memory"))
    except Exception as error:
        if os.environ.get("HOVW_DEBUG"):
            raise
        return Failure(BadImageError(describe_bug(error)))


@dataclass(frozen=True)
class Together:
    """A function that is best given many items at once: `many` gives each a result or a Failure."""

    many: Callable[[Sequence[Any]], list[Any]]

    def __call__(self, item: Any) -> Any:
        return self.many([item])[0]


def attempt_all(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    if isinstance(function, Together):
        return function.many(items)
    return [attempt(function, item) for item in items]


def in_lockstep(runs: Sequence[Iterator[Any]]) -> list[Any]:
    """The last value of each run, or its Failure. All take one step before any takes the next,
    so that each step's code and tables stay in the processor's cache."""
    results: list[Any] = [None] * len(runs)
    going = dict(enumerate(runs))
    while going:
        for number, run in list(going.items()):
            value = attempt(lambda run: next(run, _FINISHED), run)
            if value is not _FINISHED:
                results[number] = value
            else:
                del going[number]
    return results


def describe_bug(error: BaseException) -> str:
    """One line about an exception that nothing was prepared for."""
    detail = " ".join(str(error).split())[:300]
    return f"unexpected {type(error).__name__}: {detail} (HOVW_DEBUG=1 shows where)"


class _DiedError(Exception):
    """The worker is gone. The message says how."""


class Worker:
    """One process that applies one pickled function. It is restarted as needed."""

    def __init__(self, function: bytes) -> None:
        self._function = function
        self._process: subprocess.Popen[bytes] | Fork | None = None
        self._is_ready = False
        self._closed = False

    def fork(self) -> None:
        """Start now, as a copy of this process. A restart is a fresh interpreter all the same."""
        from .forking import Fork

        with suppress(OSError):
            self._process = Fork(serve)

    def run(self, items: Sequence[Any], timeout: float | None) -> Outcome:
        """After a death the items are tried alone, so only one that kills again is lost."""
        try:
            return self._exchange(items, timeout)
        except _DiedError as death:
            log.warning("a worker %s; trying its items again", death)
        results = []
        began = time.perf_counter()
        for item in items:
            try:
                results += self._exchange([item], timeout).results
            except _DiedError as death:
                results.append(Failure(BadImageError(f"its worker {death}")))
        return Outcome(results, time.perf_counter() - began)

    def close(self) -> None:
        """Stop for good. Another thread may be inside `run`."""
        self._closed = True
        if process := self._process:
            process.kill()
            process.wait()

    def release(self) -> None:
        """Close the pipes, once no thread is inside `run`."""
        process, self._process, self._is_ready = self._process, None, False
        if process:
            process.kill()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()
            process.wait()

    def _exchange(self, items: Sequence[Any], timeout: float | None) -> Outcome:
        if not self._is_ready:
            self._start()
        outcome: Outcome = self._ask(items, timeout)
        return outcome

    def _start(self) -> None:
        import subprocess

        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
        for attempts_left in reversed(range(_START_ATTEMPTS)):
            # In a session of its own, Ctrl-C reaches only the parent, which stops the workers.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                start_new_session=True,
            )
            try:
                self._ask(self._function, None)
            except _DiedError as death:
                if not attempts_left:
                    raise HovwError(f"cannot start a worker: it {death}; try --jobs 1") from None
                log.warning("a worker %s while starting; starting another", death)
            else:
                self._is_ready = True
                return

    def _ask(self, request: Any, timeout: float | None) -> Any:
        import threading

        process = self._process
        assert process and process.stdin and process.stdout
        timer = threading.Timer(timeout or 0, process.kill)
        timer.daemon = True
        began = time.monotonic()
        try:
            if self._closed:
                raise EOFError
            if timeout:
                timer.start()
            _send(process.stdin, request)
            while (reply := pickle.load(process.stdout))[0] == "log":
                log.log(*reply[1])
        except (EOFError, OSError, pickle.UnpicklingError):
            self.release()
            if self._closed:
                raise HovwError("the run was stopped") from None
            if timeout and time.monotonic() - began >= timeout:
                raise _DiedError(f"was stopped at the limit of {timeout:g} s") from None
            raise _DiedError(f"died ({_cause(process.wait())})") from None
        finally:
            timer.cancel()
        if reply[0] == "error":
            raise reply[1]
        return reply[1]


def _cause(status: int) -> str:
    import signal

    if status >= 0:
        return f"status {status}"
    if status == -signal.SIGKILL:
        return "killed, perhaps for lack of memory"
    return signal.strsignal(-status) or f"signal {-status}"


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Forward(logging.Handler):
    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__()
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        _send(self._pipe, ("log", (record.levelno, self.format(record))))


def serve() -> None:
    """The worker's side: take the function, then answer batches until the parent goes."""
    import gc

    gc.set_threshold(100_000)
    os.environ.update(_ONE_THREAD)
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not corrupt the replies.
    log.handlers = [_Forward(replies)]
    log.setLevel(logging.INFO)
    log.propagate = False
    function = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            request = pickle.load(requests)
            began = time.perf_counter()
            try:
                if function is None:
                    function, request = pickle.loads(request), []
                results = attempt_all(function, request)
                _send(replies, ("done", Outcome(results, time.perf_counter() - began)))
            except Exception as error:
                if os.environ.get("HOVW_DEBUG"):
                    log.exception("in a worker")
                known = isinstance(error, HovwError | OSError | ImportError)
                _send(replies, ("error", error if known else HovwError(describe_bug(error))))
    os._exit(0)

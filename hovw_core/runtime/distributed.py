"""The pool behind `--scheduler`: batches as tasks on a Dask cluster.

Each Dask thread drives an ordinary worker process. So a decoder's crash costs one image and no
Dask worker, threads do not share a GIL, and the results equal those of a local run.
"""

import logging
import pickle
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from .. import __version__
from ..errors import BadImageError, HovwError
from .items import is_image
from .worker import Failure, Outcome, Worker

log = logging.getLogger("hovw")

CONNECT_SECONDS = 10
SILENCE_SECONDS = 120  # after which a scheduler that does not answer counts as lost
_RECOUNT_SECONDS = 5
_IDLE_SECONDS = 60

# On a Dask worker: for each run, the processes that wait for a batch, each with its deadline.
_idle: defaultdict[str, list[tuple[Worker, threading.Timer]]] = defaultdict(list)
_idle_lock = threading.Lock()


class DaskPool:
    """Images travel with their tasks, so the cluster need not see this machine's files."""

    batch_seconds = 0.5

    def __init__(self, function: bytes, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise HovwError('--scheduler needs Dask: pip install ".[dask]" in a clone') from None
        # Trouble is reported in one line, below. Some of Dask's loggers have levels of their own.
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] == "distributed":
                logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address = address
        self._run = uuid.uuid4().hex
        self._threads, self._counted = 0, -float("inf")
        try:
            self._client: Any = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False, name="hovw"
            )
        except (OSError, ValueError) as error:
            raise HovwError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            # A task, unlike scattered data, is redone when the worker that held it is lost.
            self._function = self._submit(bytes, function)
        except BaseException:
            self.close()
            raise

    def capacity(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            with self._connection(OSError):
                threads = self._client.nthreads(callback_timeout=SILENCE_SECONDS)
            self._threads = sum(threads.values())
            self._counted = time.monotonic()
            if not self._threads:
                log.info("the scheduler at %s has no workers; waiting for one", self._address)
        return 3 * max(1, self._threads)

    def submit(self, batch: list[Any], timeout: float | None) -> Any:
        items = [item.loaded() if is_image(item) else item for item in batch]
        # As bytes, so that Dask does not search the items for tasks.
        return self._submit(
            _run_batch, __version__, self._run, self._function, pickle.dumps(items), timeout
        )

    def collect(self, ticket: Any, batch: list[Any]) -> Outcome:
        from distributed import KilledWorker

        while True:
            try:
                with self._connection():
                    outcome: Outcome = pickle.loads(ticket.result(_RECOUNT_SECONDS))
                return outcome
            except TimeoutError:
                self.capacity()
            except KilledWorker:
                lost = Failure(BadImageError("the Dask workers that ran it died, again and again"))
                return Outcome([lost] * len(batch), self.batch_seconds)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(Exception):  # The idle timers see to workers that cannot be reached.
                self._client.run(_release, self._run, on_error="ignore", callback_timeout=2)
        with suppress(Exception):
            self._client.close(timeout=2)

    def _submit(self, function: Any, *arguments: Any) -> Any:
        import dask

        # A batch is bounded already, but one large image may pass Dask's threshold.
        quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"})
        with self._connection(), quiet:
            return self._client.submit(function, *arguments, pure=False)

    @contextmanager
    def _connection(self, *signs_of_loss: type[Exception]) -> Iterator[None]:
        from distributed.comm import CommClosedError

        lost = HovwError(f"lost the Dask scheduler at {self._address}")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except Exception as error:
            # A client that is cut off in the middle of a call may raise anything.
            known = isinstance(error, (CommClosedError, CancelledError, *signs_of_loss))
            if known or self._client.status != "running":
                raise lost from None
            raise


def _run_batch(
    version: str, run: str, function: bytes, batch: bytes, timeout: float | None
) -> bytes:
    if version != __version__:
        raise HovwError(f"a Dask worker has hovw {__version__}; install {version} on all of them")
    with _idle_lock:
        worker, timer = _idle[run].pop() if _idle[run] else (Worker(function), None)
    if timer:
        timer.cancel()
    try:
        return pickle.dumps(worker.run(pickle.loads(batch), timeout))
    finally:
        timer = threading.Timer(_IDLE_SECONDS, _release, (run,))
        timer.daemon = True
        with _idle_lock:
            _idle[run].append((worker, timer))
            timer.start()


def _release(run: str) -> None:
    """Stop a run's waiting processes. A later batch starts another."""
    with _idle_lock:
        waiting = _idle.pop(run, [])
    for worker, timer in waiting:
        timer.cancel()
        worker.release()

"""An ordered map in bounded memory: in this process, over worker processes or over Dask."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, TypeVar

from .. import limits
from .cores import cpu_count
from .items import held_bytes, is_image
from .worker import Failure, Outcome, Together, Worker, attempt_all

__all__ = ["Failure", "Workers", "cpu_count", "ordered_map"]

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a worker costs about as much as this many images.
_IMAGES_WORTH_WORKERS = 100
# Other work moves to workers once it has kept this process busy for so long.
_BUSY_SECONDS = 1.5
_BUSY_SHARE = 0.75
_TOGETHER = 16  # items that a function which gains by it is given in this process
_MAX_BATCH_ITEMS = 256
_MAX_BATCH_BYTES = 8 * limits.MIB


@dataclass(frozen=True)
class Workers:
    """Where a map runs.

    `jobs` is the number of processes: 1 is this one, and None is every core where that pays.
    `scheduler` is the address of a Dask scheduler to use instead.
    """

    jobs: int | None = None
    scheduler: str | None = None


class Pool(Protocol):
    """Runs batches somewhere else."""

    batch_seconds: float

    def capacity(self) -> int:
        """How many batches may be under way."""

    def submit(self, batch: list[Any], timeout: float | None) -> Any:
        """Start a batch, and return a ticket with a `done()` method."""

    def collect(self, ticket: Any, batch: list[Any]) -> Outcome:
        """Wait for a batch."""

    def close(self) -> None: ...


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: Workers | None = None,
    forkable: bool = False,
) -> Generator[tuple[Item, Result | Failure], None, None]:
    """Yield (item, result) in input order, reading `items` only a few batches ahead.

    `function` is pickled once for each worker, so it may hold a model or cache what it opens.
    An item that raises BadImageError or BadRecordError, or that kills its worker, gives a
    Failure; errors that are not one item's fault are raised. Close the generator to stop early.

    The workers of a `forkable` function may be copies of this process. It must not open an index,
    as SQLite would take the parent's locks for its own.
    """
    workers = workers or Workers()
    remaining = iter(items)
    pool: Pool
    if workers.scheduler:
        from .distributed import DaskPool

        pool = DaskPool(_pickled(function), workers.scheduler)
    elif workers.jobs == 1:
        for batch in _batches(remaining, lambda: _size_here(function)):
            yield from zip(batch, attempt_all(function, batch), strict=True)
        return
    else:
        if workers.jobs is None:
            ahead, many_images = _look_ahead(remaining)
            remaining = chain(ahead, remaining)
            if not many_images and not (yield from _until_busy(function, remaining)):
                return
        pool = _LocalPool(_pickled(function), workers.jobs or cpu_count(), forkable)
    with closing(pool):
        yield from _over_pool(pool, remaining)


def _pickled(function: Callable[..., Any]) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps(function))


def _look_ahead(items: Iterator[Item]) -> tuple[Iterable[Item], bool]:
    """Many images go to workers at once, which also shields the run from a decoder's crash."""
    ahead: list[Item] = []
    size = 0
    try:
        for item in items:
            ahead.append(item)
            size += held_bytes(item)
            if not is_image(item):
                break
            if len(ahead) == _IMAGES_WORTH_WORKERS or size > 8 * _MAX_BATCH_BYTES:
                return ahead, True
    except Exception as error:
        return _then_raise(ahead, error), False
    return ahead, False


def _then_raise(items: list[Item], error: Exception) -> Iterator[Item]:
    yield from items
    raise error


def _until_busy(
    function: Callable[[Item], Result], items: Iterator[Item]
) -> Generator[tuple[Item, Result | Failure], None, bool]:
    """Work here, and return True as soon as the work fills a core of its own.

    A stage that mostly waits for its neighbours in a pipeline never gets there.
    """
    several_cores = cpu_count() > 1
    window_began = 0.0
    busy = 0.0
    for count, batch in enumerate(_batches(items, lambda: _size_here(function))):
        began = time.thread_time()
        results = attempt_all(function, batch)
        busy += time.thread_time() - began
        yield from zip(batch, results, strict=True)
        now = time.monotonic()
        if count and now - window_began < _BUSY_SECONDS:
            continue
        # The first item pays for imports and compilation, so it only opens the window.
        if count and several_cores and busy > _BUSY_SHARE * (now - window_began):
            return True
        window_began, busy = now, 0.0
    return False


def _size_here(function: Callable[..., Any]) -> int:
    return _TOGETHER if isinstance(function, Together) else 1


def _over_pool(pool: Pool, items: Iterator[Item]) -> Iterator[tuple[Item, Any]]:
    under_way: deque[tuple[Any, list[Item]]] = deque()
    batch_size = 1
    batches = _batches(items, lambda: batch_size)
    input_error = None
    more = True
    while more or under_way:
        if more:
            try:
                batch = next(batches, [])
            except Exception as error:
                batch, input_error = [], error
            if more := bool(batch):
                images = any(map(is_image, batch))
                ticket = pool.submit(batch, limits.MAX_IMAGE_SECONDS if images else None)
                under_way.append((ticket, batch))
        while under_way and (
            not more or len(under_way) >= pool.capacity() or under_way[0][0].done()
        ):
            ticket, batch = under_way.popleft()
            results, seconds = pool.collect(ticket, batch)
            fitting = int(pool.batch_seconds * len(batch) / max(seconds, 1e-6))
            batch_size = max(1, min(fitting, 2 * batch_size, _MAX_BATCH_ITEMS))
            yield from zip(batch, results, strict=True)
    if input_error:
        raise input_error


def _batches(items: Iterator[Item], count: Callable[[], int]) -> Iterator[list[Item]]:
    """If the input fails, what came before is still given first."""
    batch: list[Item] = []
    size = 0
    try:
        for item in items:
            batch.append(item)
            size += held_bytes(item)
            if len(batch) >= count() or size >= _MAX_BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


class _LocalPool:
    """A thread for each worker feeds its pipes. A fresh worker starts when it is first needed."""

    batch_seconds = 0.1

    def __init__(self, function: bytes, jobs: int, forkable: bool) -> None:
        from concurrent.futures import ThreadPoolExecutor
        from queue import LifoQueue

        self._workers = [Worker(function) for _ in range(jobs)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(jobs, "hovw-feeder")
        self._to_fork = forkable

    def capacity(self) -> int:
        return 4 * len(self._workers)

    def submit(self, batch: list[Any], timeout: float | None) -> Any:
        if self._to_fork:  # now, before the first thread starts
            self._to_fork = False
            self._fork()
        return self._threads.submit(self._run, batch, timeout)

    def collect(self, ticket: Any, batch: list[Any]) -> Outcome:
        outcome: Outcome = ticket.result()
        return outcome

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()
        for worker in self._workers:
            worker.release()

    def _fork(self) -> None:
        from . import forking, jit

        if forking.is_safe():
            jit.load_compiler()
        if forking.is_safe():
            for worker in self._workers:
                worker.fork()

    def _run(self, batch: list[Any], timeout: float | None) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.run(batch, timeout)
        finally:
            self._idle.put(worker)

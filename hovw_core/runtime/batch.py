"""How the library runs a job over many inputs, and whom it tells about the bad ones."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .parallel import Failure, Workers, ordered_map

Item = TypeVar("Item")
Result = TypeVar("Result")


def stop(where: str, error: Exception) -> None:
    raise type(error)(f"{where}: {error}")


@dataclass(frozen=True)
class Batch:
    workers: Workers = field(default_factory=Workers)
    report: Callable[[str, Exception], None] = stop  # raises to end the run
    progress: Callable[[Iterable[Any], int | None], Iterable[Any]] = lambda items, total: items
    forgiving: bool = False  # whether the user expects bad inputs

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        total: int | None = None,
        forkable: bool = False,
    ) -> Generator[tuple[Item, Result | Failure], None, None]:
        with closing(ordered_map(function, items, self.workers, forkable)) as outcomes:
            yield from self.progress(outcomes, total)

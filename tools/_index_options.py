"""What the commands that work on an index share."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.errors import HovwError

from ._runner import Stream, progress, say

if TYPE_CHECKING:
    from hovw_core.inputs.sources import Item
    from hovw_core.runtime.batch import Batch

_LONG_RUN_SECONDS = 3


index_argument = click.argument("index", type=click.Path(readable=False, path_type=Path))
wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=0,
    metavar="SECONDS",
    help="Wait so long for another writer to finish, instead of failing at once.",
)


def batch_of(stream: Stream, shows_progress: bool = True) -> Batch:
    from hovw_core.runtime.batch import Batch

    shown = progress if shows_progress else Batch.progress
    return Batch(stream.workers, stream.report, shown, stream.skip_bad)


def counted_items(stream: Stream) -> Iterable[Item]:
    """The input under a progress bar. A run that lasts has its input counted meanwhile, so that
    the bar can show the time left."""
    from threading import Thread

    from hovw_core.metadata.marks import open_marks

    def count(bar: Any) -> None:
        with suppress(HovwError, OSError):  # the run itself reports it
            bar.total = sum(1 for _ in open_marks(stream.inputs))

    def counting_later(bar: Iterable[Item]) -> Iterator[Item]:
        # Not a timer: workers are not forked while there is a second thread.
        due = time.monotonic() + _LONG_RUN_SECONDS
        for item in bar:
            if due and time.monotonic() >= due:
                due = 0
                Thread(target=count, args=[bar], daemon=True).start()
            yield item

    items = stream.items()
    shown = progress(items)
    paths = [*map(Path, stream.inputs)] if stream.files_from is None else []
    if shown is not items and paths and all(path.is_dir() or path.is_file() for path in paths):
        return counting_later(shown)
    return shown


def summarise(stream: Stream, counts: Counter[str]) -> None:
    stream.done = counts.total() - counts["failed"]
    if stream.verbose or (sys.stderr is not None and sys.stderr.isatty()):
        say(", ".join(f"{count:,} {what}" for what, count in counts.items()) or "nothing to do")

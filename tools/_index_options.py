"""What the commands that work on an index share."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.errors import HovwError
from hovw_core.search.options import SPELLINGS, SearchOptions

from ._options import Decorator, stack
from ._runner import Stream, progress, say

if TYPE_CHECKING:
    from hovw_core.inputs.sources import Item
    from hovw_core.runtime.batch import Batch

_LONG_RUN_SECONDS = 3


def _option(field: str) -> Decorator:
    """A field of SearchOptions, which is also the name of the keyword argument."""
    spelling, default = SPELLINGS[field], getattr(SearchOptions, field)
    flag = "-k" if field == "k" else f"--{spelling.name}".replace("_", "-")
    if (parse := spelling.parse) is None:
        return click.option(flag, field, is_flag=True, help=spelling.help)

    def parsed(context: click.Context, parameter: click.Parameter, given: Any) -> Any:
        try:
            if spelling.repeats:
                return tuple(map(parse, given))
            return None if given is None else parse(given)
        except ValueError:
            raise click.BadParameter(f"give {spelling.expected}") from None

    return click.option(
        flag,
        field,
        default=str(default) if default else None,
        show_default=bool(default),
        multiple=spelling.repeats,
        metavar=spelling.metavar,
        callback=parsed,
        help=spelling.help,
    )


index_argument = click.argument("index", type=click.Path(readable=False, path_type=Path))
wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=0,
    metavar="SECONDS",
    help="Wait so long for another writer to finish, instead of failing at once.",
)
where_option = _option("where")
search_options = stack(*map(_option, SPELLINGS))


def batch_of(stream: Stream, shows_progress: bool = True) -> Batch:
    from hovw_core.runtime.batch import Batch

    shown = progress if shows_progress else Batch.progress
    return Batch(stream.workers, stream.report, shown, stream.skip_bad)


def counted_items(stream: Stream) -> Iterable[Item]:
    """The input under a progress bar. A run that lasts has its input counted meanwhile, so that
    the bar can show the time left."""
    from threading import Timer

    from hovw_core.metadata.marks import open_marks

    def count(bar: Any) -> None:
        with suppress(HovwError, OSError):  # the run itself reports it
            bar.total = sum(1 for _ in open_marks(stream.inputs))

    items = stream.items()
    shown = progress(items)
    paths = [*map(Path, stream.inputs)] if stream.files_from is None else []
    if shown is not items and paths and all(path.is_dir() or path.is_file() for path in paths):
        timer = Timer(_LONG_RUN_SECONDS, count, [shown])
        timer.daemon = True
        timer.start()
    return shown


def summarise(stream: Stream, counts: Counter[str]) -> None:
    stream.done = counts.total() - counts["failed"]
    if stream.verbose or (sys.stderr is not None and sys.stderr.isatty()):
        say(", ".join(f"{count:,} {what}" for what, count in counts.items()) or "nothing to do")

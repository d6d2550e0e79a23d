"""What the commands that work on an index share."""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.search.options import SPELLINGS, SearchOptions

from ._options import Decorator, stack
from ._runner import Stream, progress, say

if TYPE_CHECKING:
    from hovw_core.runtime.batch import Batch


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


def batch_of(stream: Stream) -> Batch:
    from hovw_core.runtime.batch import Batch

    return Batch(stream.workers, stream.report, progress, stream.skip_bad)


def summarise(stream: Stream, counts: Counter[str]) -> None:
    stream.done = counts.total() - counts["failed"]
    if stream.verbose or (sys.stderr is not None and sys.stderr.isatty()):
        say(", ".join(f"{count:,} {what}" for what, count in counts.items()) or "nothing to do")

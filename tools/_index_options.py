"""What the commands that work on an index share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.search.options import SPELLINGS, SearchOptions

from ._options import Decorator, stack
from ._runner import Stream, progress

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
where_option = _option("where")
search_options = stack(*map(_option, SPELLINGS))


def batch_of(stream: Stream) -> Batch:
    from hovw_core.runtime.batch import Batch

    return Batch(stream.workers, stream.report, progress, stream.skip_bad)

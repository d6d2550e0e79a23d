"""The fields of SearchOptions as options of a command."""

from __future__ import annotations

from typing import Any

import click

from hovw_core.search.options import SPELLINGS, SearchOptions

from ._options import Decorator, stack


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


where_option = _option("where")
search_options = stack(*map(_option, SPELLINGS))

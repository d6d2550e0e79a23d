"""What the commands that work on an index share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ._options import stack
from ._runner import Stream, progress

if TYPE_CHECKING:
    from hovw_core.runtime.batch import Batch


def _count(context: click.Context, parameter: click.Parameter, text: str) -> int | None:
    if text.lower() == "all":
        return None
    if not text.isdecimal() or not int(text):
        raise click.BadParameter("give a number of at least 1, or all")
    return int(text)


def _region(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    from hovw_core.imaging.params import parse_region

    return None if text is None else parse_region(text)


index_argument = click.argument("index", type=click.Path(readable=False, path_type=Path))
where_option = click.option(
    "--where",
    multiple=True,
    metavar="CONDITION",
    help="Only marks whose metadata meets CONDITION, such as classes=9,35..42, "
    "'filed>=2020', status!=dead, design_codes=26.01 or owner~acme. "
    "May be repeated; all must hold.",
)
# Their values are the keyword arguments of SearchOptions.
search_options = stack(
    click.option(
        "-k",
        default="10",
        show_default=True,
        metavar="N|all",
        callback=_count,
        help="How many hits to give for each query.",
    ),
    where_option,
    click.option(
        "--max-distance", type=float, metavar="D", help="Leave out hits farther away than D."
    ),
    click.option(
        "--max-chance",
        type=float,
        metavar="P",
        help="Leave out hits that more than this share of unrelated marks would equal.",
    ),
    click.option(
        "--exhaustive",
        is_flag=True,
        help="Compare with every mark, instead of a shortlist or the nearest clusters.",
    ),
    click.option("--expand", is_flag=True, help="Also bring in marks that resemble the best hits."),
    click.option(
        "--region",
        metavar="X,Y,W,H",
        callback=_region,
        help="Search for this part of the query image, in pixels from its top left corner.",
    ),
    click.option("--whole", "whole_only", is_flag=True, help="Compare whole marks, not parts."),
    click.option(
        "--channel",
        metavar="NAME",
        help="Rank by one of the channels in a hit's scores, or by vector:NAME.",
    ),
)


def batch_of(stream: Stream) -> Batch:
    from hovw_core.runtime.batch import Batch

    return Batch(stream.workers, stream.report, progress, stream.skip_bad)

"""hovw-index: build and keep an index of marks."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from hovw_core.presets import PRESETS

from ._index_options import batch_of, counted_items, index_argument, summarise, wait_option
from ._index_reading import check, duplicates, export, info
from ._models import deep_options
from ._options import (
    ANY_PATH,
    image_options,
    metadata_option,
    pass_stream,
    run_options,
    skip_bad_option,
    verbose_option,
)
from ._runner import Group, Stream, say
from ._search_options import where_option


@click.group("hovw-index", cls=Group)
def main() -> None:
    """Build and keep an index of marks, for hovw-search.

    An index is a folder. It can be moved, searched while it is being changed, and used without
    the original images. A change that is interrupted loses nothing: run it again.

    \b
    Example: hovw-index build register.idx logos/ --metadata logos.csv
    """


for command in (info, check, export, duplicates):
    main.add_command(command)


def _weights(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> Any:
    try:
        return {name: float(weight) for name, weight in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError:
        raise click.BadParameter("write it as NAME=WEIGHT, such as mine=0.5") from None


@main.command()
@index_argument
@image_options
@metadata_option
@click.option(
    "--preset",
    type=click.Choice(PRESETS),
    help="How marks are described and compared.  [default: the records' own, or default]",
)
@click.option("--model", type=ANY_PATH, metavar="FILE", help="Use a model from hovw-words --fit.")
@click.option(
    "--thumbnails/--no-thumbnails",
    default=True,
    show_default=True,
    help="Keep a small picture of each mark, for reports and the web page.",
)
@click.option(
    "--vector",
    "vectors",
    multiple=True,
    metavar="NAME=WEIGHT",
    callback=_weights,
    help="The weight of the records' own vector NAME in every search. May be repeated.",
)
@click.option(
    "--words",
    type=click.IntRange(min=1),
    metavar="K",
    help="Paper preset: the size of the codebook to learn.",
)
@click.option(
    "--bandwidth",
    type=click.FloatRange(min=0, min_open=True),
    metavar="H",
    help="Paper preset: the clusters' bandwidth.  [default: estimated]",
)
@deep_options
@wait_option
def build(
    stream: Stream, index: Path, wait: float, deep: bool, network: str | None, **options: Any
) -> None:
    """Make an index of images, folders, archives or records.

    An existing index is replaced only once the new one is complete. A folder that is not an
    index is never touched. After an interruption the same command goes on where it stopped.

    \b
    Example: hovw-index build register.idx logos/ more.zip
    """
    from hovw_core.indexing import building
    from hovw_core.indexing.options import BuildOptions

    options["deep"] = network or deep
    batch = batch_of(stream, shows_progress=False)
    counts = building.build(index, counted_items(stream), BuildOptions(**options), batch, wait)
    summarise(stream, counts)


@main.command()
@index_argument
@image_options
@metadata_option
@wait_option
def add(stream: Stream, index: Path, wait: float) -> None:
    """Add new marks, replace changed ones, and skip the rest.

    With --metadata and no input, only the indexed marks' metadata is updated.

    \b
    Example: hovw-index add register.idx today/ --metadata today.csv
    """
    from hovw_core.indexing import changes

    items = () if stream.metadata_path and stream.lacks_input else counted_items(stream)
    counts = changes.add(index, items, batch_of(stream, shows_progress=False), wait)
    if not counts and stream.metadata:
        counts = changes.update_metadata(index, stream.metadata, wait=wait)
    summarise(stream, counts)


@main.command()
@index_argument
@click.argument("table", type=ANY_PATH)
@click.option("--replace", is_flag=True, help="Drop the fields that a mark's row does not have.")
@wait_option
@verbose_option
@pass_stream
def metadata(stream: Stream, index: Path, table: str, replace: bool, wait: float) -> None:
    """Update metadata from a CSV, TSV or JSON Lines table, without reading any image.

    \b
    Example: hovw-index metadata register.idx status-changes.csv
    """
    from hovw_core.indexing import changes

    stream.metadata_path = table
    assert stream.metadata
    summarise(stream, changes.update_metadata(index, stream.metadata, replace, wait))


@main.command()
@index_argument
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--ids-from",
    type=ANY_PATH,
    metavar="FILE",
    help="Also remove the ids listed in FILE, one a line; - is standard input.",
)
@where_option
@wait_option
@skip_bad_option
@verbose_option
@pass_stream
def remove(
    stream: Stream,
    index: Path,
    ids: tuple[str, ...],
    ids_from: str | None,
    where: tuple[str, ...],
    wait: float,
) -> None:
    """Remove marks by id, or all that meet the conditions.

    \b
    Example: hovw-index remove register.idx --where status=dead
    """
    from hovw_core.indexing import removing
    from hovw_core.inputs.sources import read_path_list
    from hovw_core.records.jsonl import printable

    if bool(where) == bool(ids or ids_from):
        raise click.UsageError("give either ids or --where")
    listed = [*ids, *(read_path_list(ids_from) if ids_from else ())]
    summarise(stream, removing.remove(index, map(printable, listed), where, batch_of(stream), wait))


@main.command()
@index_argument
@click.argument("shards", nargs=-1, required=True, type=click.Path(path_type=Path))
@wait_option
@skip_bad_option
@verbose_option
@pass_stream
def merge(stream: Stream, index: Path, shards: tuple[Path, ...], wait: float) -> None:
    """Add the marks of other indexes to INDEX, which is made if it does not exist.

    \b
    Example: hovw-index merge register.idx shards/*.idx
    """
    from hovw_core.indexing import merging

    summarise(stream, merging.merge(index, list(shards), batch_of(stream), wait))


@main.command()
@index_argument
@deep_options
@wait_option
@run_options
@pass_stream
def upgrade(stream: Stream, index: Path, wait: float, deep: bool, network: str | None) -> None:
    """Bring an index to the present format, and give it the present channels.

    Marks are described again from their files where those are unchanged, and otherwise from the
    pictures in the index, so run it in the folder where the index was built. Ids, metadata,
    vectors and watches are kept. After an interruption the same command goes on where it stopped.

    \b
    Examples:
      hovw-index upgrade register.idx
      hovw-index upgrade register.idx --deep
    """
    from hovw_core.indexing.upgrading import upgrade as upgrade_index

    counts = upgrade_index(index, batch_of(stream), wait, network or deep)
    stream.done = counts.total()
    told = ", ".join(f"{count:,} {origin}" for origin, count in sorted(counts.items()))
    say(f"marks described again: {told}" if counts else "the index is up to date")

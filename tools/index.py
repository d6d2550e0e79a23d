"""hovw-index: build and keep an index of marks."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.presets import PRESETS
from hovw_core.search.options import DUPLICATE_DISTANCE

from ._index_options import (
    batch_of,
    counted_items,
    index_argument,
    summarise,
    wait_option,
    where_option,
)
from ._models import deep_options
from ._options import (
    ANY_PATH,
    image_options,
    metadata_option,
    output_option,
    pass_stream,
    run_options,
    skip_bad_option,
    verbose_option,
)
from ._runner import Group, Stream, open_output, say

if TYPE_CHECKING:
    from collections.abc import Iterable


@click.group("hovw-index", cls=Group)
def main() -> None:
    """Build and keep an index of marks, for hovw-search.

    An index is a folder. It can be moved, searched while it is being changed, and used without
    the original images. A change that is interrupted loses nothing: run it again.

    \b
    Example: hovw-index build register.idx logos/ --metadata logos.csv
    """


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
    from hovw_core.indexing import changes
    from hovw_core.indexing.options import BuildOptions

    options["deep"] = network or deep
    batch = batch_of(stream, shows_progress=False)
    counts = changes.build(index, counted_items(stream), BuildOptions(**options), batch, wait)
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
    from hovw_core.indexing import changes
    from hovw_core.inputs.sources import read_path_list
    from hovw_core.records.jsonl import printable

    if bool(where) == bool(ids or ids_from):
        raise click.UsageError("give either ids or --where")
    listed = [*ids, *(read_path_list(ids_from) if ids_from else ())]
    summarise(stream, changes.remove(index, map(printable, listed), where, batch_of(stream), wait))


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
    from hovw_core.indexing import changes

    summarise(stream, changes.merge(index, list(shards), batch_of(stream), wait))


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


@main.command()
@index_argument
@click.option("--failures", is_flag=True, help="List the inputs that could not be read instead.")
def info(index: Path, failures: bool) -> None:
    """Print the count of marks, the settings and the metadata fields, as one JSON object.

    \b
    Example: hovw-index info register.idx | jq .marks
    """
    from hovw_core.index.reader import Reader

    with Reader(index) as opened, opened.snapshot(searchable=False) as snapshot:
        if failures:
            _write(None, ({"id": name, "error": error} for name, error in snapshot.failures()))
        else:
            _write(None, [snapshot.info()])


@main.command()
@index_argument
@click.option("--repair", is_flag=True, help="Derive damaged search files and tables anew.")
@wait_option
def check(index: Path, repair: bool, wait: float) -> None:
    """Read the whole index, and fail if any of it is damaged.

    \b
    Example: hovw-index check register.idx
    """
    from hovw_core.index.checking import check as check_index

    _write(None, [{"ok": True, "marks": check_index(index, repair, wait)}])


@main.command()
@index_argument
@where_option
@output_option
@pass_stream
def export(stream: Stream, index: Path, where: tuple[str, ...]) -> None:
    """Write the marks as records, which hovw-index and hovw-search read.

    \b
    Example: hovw-index export register.idx --where classes=9 | hovw-index build class9.idx
    """
    from hovw_core.index.reader import Reader

    with Reader(index) as opened, opened.snapshot(searchable=False) as snapshot:
        _write(stream.output, snapshot.export(where))


@main.command()
@index_argument
@click.option(
    "--max-distance",
    type=click.FloatRange(min=0),
    default=DUPLICATE_DISTANCE,
    show_default=True,
    help="Join marks that are at most this far apart.",
)
@output_option
@run_options
@pass_stream
def duplicates(stream: Stream, index: Path, max_distance: float) -> None:
    """Write each group of near-duplicates as a line, the largest first.

    \b
    Example: hovw-index duplicates register.idx | jq -c .ids
    """
    from hovw_core.search.duplicates import duplicate_groups
    from hovw_core.search.searcher import Searcher

    groups = duplicate_groups(Searcher(index), batch_of(stream), max_distance)
    _write(stream.output, ({"size": len(ids), "ids": ids} for ids in groups))


def _write(path: str | None, objects: Iterable[dict[str, Any]]) -> None:
    from hovw_core.records.jsonl import dumps

    with open_output(path) as output:
        output.writelines(map(dumps, objects))

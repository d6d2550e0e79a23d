"""The commands of hovw-index that look into an index."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.search.options import DUPLICATE_DISTANCE

from ._index_options import batch_of, index_argument, wait_option
from ._options import output_option, pass_stream, run_options
from ._runner import Command, Stream, open_output
from ._search_options import where_option

if TYPE_CHECKING:
    from collections.abc import Iterable


@click.command(cls=Command)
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


@click.command(cls=Command)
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


@click.command(cls=Command)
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


@click.command(cls=Command)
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

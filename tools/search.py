"""hovw-search: find the indexed marks that look like each query."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.search.options import FORMATS, SearchOptions

from ._index_options import batch_of, index_argument, search_options
from ._options import ANY_PATH, image_options, metadata_option, output_option
from ._runner import Command, Stream, open_output

if TYPE_CHECKING:
    from hovw_core.inputs.sources import Item
    from hovw_core.search.searcher import Searcher


@click.command("hovw-search", cls=Command)
@index_argument
@search_options
@click.option(
    "--id", "ids", multiple=True, metavar="ID", help="Search for an indexed mark. May be repeated."
)
@click.option("--all-ids", is_flag=True, help="Search for every indexed mark.")
@click.option(
    "--format",
    "layout",
    type=click.Choice(FORMATS),
    help="How to write the hits.  [default: table on a terminal, else jsonl]",
)
@click.option(
    "--failures",
    type=ANY_PATH,
    metavar="FILE",
    help="Also list the queries that could not be read in FILE, for hovw-report.",
)
@output_option
@metadata_option
@image_options
def main(
    stream: Stream,
    index: Path,
    ids: tuple[str, ...],
    all_ids: bool,
    layout: str | None,
    failures: str | None,
    **asked: Any,
) -> None:
    """Find the marks in INDEX that look like each input, best first.

    INDEX comes from hovw-index, or is a folder or archive of images, which is then indexed for
    this run only. An input is an image, a folder, an archive or records of any stage.

    \b
    Examples:
      hovw-search logos/ query.png
      hovw-search register.idx query.png -k 50 --where class=9,42 --where status=live
      hovw-search register.idx query.png | hovw-report register.idx -o report.html
    """
    options = SearchOptions(**asked)
    from hovw_core.records.jsonl import dumps
    from hovw_core.runtime.parallel import Failure
    from hovw_core.search.formats import Layout
    from hovw_core.search.queries import answer, searcher_for

    on_terminal = stream.output in (None, "-") and sys.stdout is not None and sys.stdout.isatty()
    batch = batch_of(stream)
    with ExitStack() as stack:
        searcher = stack.enter_context(searcher_for(index, batch))
        searcher.check(options)
        with searcher.index.snapshot() as snapshot:
            writer = Layout(layout or ("table" if on_terminal else "jsonl"), snapshot.fields())
        failed = stack.enter_context(open_output(failures)) if failures else None
        output = stack.enter_context(open_output(stream.output))
        output.write(writer.header())
        queries = _queries(stream, searcher, ids, all_ids)
        outcomes = batch.map(partial(answer, searcher, options, writer.encode), queries)
        for query, text in stack.enter_context(closing(outcomes)):
            if isinstance(text, Failure):
                where = query if isinstance(query, str) else query.where
                stream.report(where, text.error)
                if failed:
                    failed.write(dumps({"query": where, "error": str(text.error)}))
            else:
                stream.done += 1
                output.write(text)
                output.flush()


def _queries(
    stream: Stream, searcher: Searcher, ids: tuple[str, ...], all_ids: bool
) -> Iterator[Item | str]:
    from hovw_core.records.jsonl import printable

    known = list(map(printable, ids))
    if all_ids:
        with searcher.index.snapshot() as snapshot:
            known += snapshot.ids(snapshot.keys())
    only_ids = (ids or all_ids) and not (stream.inputs or stream.files_from)
    return chain(known, () if only_ids else stream.items())

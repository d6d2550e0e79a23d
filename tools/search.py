"""hovw-search: find the indexed marks that look like each query."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from hovw_core.errors import HovwError
from hovw_core.report import REPORT_FORMATS
from hovw_core.search.options import FORMATS, SearchOptions

from ._formats import choose_format, format_option, record_url_option, title_option
from ._index_options import batch_of, index_argument
from ._options import ANY_PATH, image_options, metadata_option, output_option
from ._runner import Command, Stream, open_output
from ._search_options import search_options

if TYPE_CHECKING:
    from hovw_core.inputs.sources import Item
    from hovw_core.report.links import RecordUrl
    from hovw_core.search.searcher import Searcher

_FORMATS = (*FORMATS, *REPORT_FORMATS)
_PIPED = "The queries came through a pipe. Any that an earlier command left out are not shown."


@click.command("hovw-search", cls=Command)
@index_argument
@search_options
@click.option(
    "--id", "ids", multiple=True, metavar="ID", help="Search for an indexed mark. May be repeated."
)
@click.option("--all-ids", is_flag=True, help="Search for every indexed mark.")
@format_option(_FORMATS, "table on a terminal; else jsonl")
@title_option()
@record_url_option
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
    title: str,
    record_url: RecordUrl | None,
    failures: str | None,
    **asked: Any,
) -> None:
    """Find the marks in INDEX that look or sound like each input, best first.

    INDEX comes from hovw-index, or is a folder or archive of images, which is then indexed for
    this run only. An input is an image, a folder, an archive, records of any stage, or a table
    of names. Marks are compared by their shape, and by their wording as it is given or read.
    With --wording or --describe, standard input is read only if - is given.

    With -o report.html the hits become a report to hand over, which also shows the queries that
    found nothing or could not be read. A .png is a contact sheet, and a .csv is for spreadsheets.

    \b
    Examples:
      hovw-search logos/ query.png
      hovw-search register.idx --wording SANAFOR
      hovw-search deep.idx --describe "a lion's head"
      hovw-search register.idx query.png -k 50 --where classes=9,42 --where status=live
      hovw-search register.idx portfolio/ -o report.html
    """
    options = SearchOptions(**asked)
    layout = choose_format(stream, layout, _FORMATS)
    from hovw_core.records.jsonl import dumps
    from hovw_core.search.queries import searcher_for

    with ExitStack() as stack:
        failure_list = stack.enter_context(open_output(failures)) if failures else None
        output = stack.enter_context(open_output(stream.output))
        searcher = stack.enter_context(searcher_for(index, batch_of(stream)))
        searcher.check(options)
        run = _Run(stream, searcher, options, ids, all_ids)
        if layout in REPORT_FORMATS:
            output.write(run.report(layout, index, title=title, record_url=record_url))
        else:
            run.write_lines(output, layout)
        if failure_list:
            failure_list.writelines(dumps({"query": q, "error": e}) for q, e in run.failed)


class _Run:
    def __init__(
        self,
        stream: Stream,
        searcher: Searcher,
        options: SearchOptions,
        ids: tuple[str, ...],
        all_ids: bool,
    ) -> None:
        self._stream, self._searcher, self._options = stream, searcher, options
        self._queries = _queries(stream, searcher, options, ids, all_ids)
        named = stream.inputs or stream.files_from or ids or all_ids or options.text
        self._piped = not named or "-" in (*stream.inputs, stream.files_from)
        self.failed: list[tuple[str, str]] = []

    def write_lines(self, output: BinaryIO, layout: str) -> None:
        from hovw_core.search.formats import Layout
        from hovw_core.search.queries import answer
        from hovw_core.search.stream import HitStream

        with self._searcher.index.snapshot() as snapshot:
            encoder = Layout(layout, snapshot.fields())
        lines = HitStream(output, encoder)
        if self._piped:
            self._queries = lines.released_when_idle(self._queries)
        search = partial(answer, self._searcher, self._options, encoder.encode)
        try:
            with closing(self._stream.answers(search, self._queries, self.failed)) as answers:
                for text in answers:
                    lines.add(text)
            lines.finish(len(self.failed))
        finally:
            with suppress(OSError):
                lines.release()

    def report(self, layout: str, index: Path, **look: Any) -> bytes:
        from hovw_core.report.answers import hits_or_query
        from hovw_core.report.occasion import Occasion, now
        from hovw_core.report.writing import collect, render

        with self._searcher.index.snapshot() as snapshot:
            occasion = Occasion.of(snapshot, index, searched_at=now(), **look)
            occasion.add_filter_notices(snapshot, self._options.where)
        search = partial(hits_or_query, self._searcher, self._options)
        with closing(self._stream.answers(search, self._queries, self.failed)) as answers:
            hits = collect(chain.from_iterable(answers), layout)
        if not (hits or self.failed):
            raise HovwError("there is no query in the input, so no report is written")
        if self._piped and any(hit["query"] != "-" for hit in hits):
            occasion.cautions.append(_PIPED)
        occasion.add_unsearched(self.failed, self._stream.passed_over())
        with self._searcher.index.snapshot(searchable=False) as snapshot:
            return render(snapshot, hits, layout, occasion)


def _queries(
    stream: Stream, searcher: Searcher, options: SearchOptions, ids: tuple[str, ...], all_ids: bool
) -> Iterator[Item | str]:
    from hovw_core.records.jsonl import Line, dumps, printable

    known = list(map(printable, ids))
    if all_ids:
        with searcher.index.snapshot() as snapshot:
            known += snapshot.ids(snapshot.keys())
    if stream.inputs or stream.files_from or not (ids or all_ids or options.text):
        return chain(known, stream.items())
    return iter(known if ids or all_ids else [Line("<text>", 1, dumps(options.text_as_query()))])

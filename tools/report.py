"""hovw-report: hits as an HTML file or a PNG contact sheet."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.errors import BadRecordError, HovwError
from hovw_core.report import REPORT_FORMATS

from ._formats import choose_format, format_option, record_url_option, title_option
from ._index_options import batch_of, index_argument
from ._options import ANY_PATH, inputs_argument, output_option, pass_stream, skip_bad_option
from ._runner import Command, Stream, open_output, say

if TYPE_CHECKING:
    from hovw_core.index.reader import Reader


@click.command("hovw-report", cls=Command)
@index_argument
@inputs_argument
@output_option
@format_option(REPORT_FORMATS, "else html")
@title_option()
@record_url_option
@click.option(
    "--failures",
    type=ANY_PATH,
    metavar="FILE",
    help="List the queries that hovw-search --failures wrote to FILE as not searched.",
)
@skip_bad_option
@pass_stream
def main(
    stream: Stream, index: Path, layout: str | None, failures: str | None, **look: Any
) -> None:
    """Turn saved or selected hits into a report to hand over or print.

    The input is what hovw-search or hovw-watch wrote, and INDEX is what they searched. The report
    is one HTML file with its pictures inside, or a PNG contact sheet. It says so if the hits are
    not all those of a finished search.

    Hits have no date, and name no query that found nothing. For a report with those, run
    hovw-search with -o report.html.

    \b
    Examples:
      hovw-report register.idx hits.jsonl -o report.html
      jq -c 'select(.rank <= 3)' hits.jsonl | hovw-report register.idx -o sheet.png
    """
    layout = choose_format(stream, layout, REPORT_FORMATS)
    from hovw_core.report.claims import gaps_in_saved
    from hovw_core.report.occasion import Occasion
    from hovw_core.report.writing import collect, render

    failed: list[tuple[str, str]] = []
    target = None if stream.output in (None, "-") else Path(stream.output or "")
    with _opened(index, stream) as reader, open_output(stream.output) as output:
        hits = collect(_hits(stream, failures, failed), layout)
        if not hits and target and target.is_file() and target.stat().st_size:
            raise HovwError(
                f"no hits came in, so {target} is left as it was: the search failed or found "
                f"nothing; hovw-search -o {target} tells which"
            )
        if not (hits or failed or target):
            return
        gaps = list(gaps_in_saved(hits, len(failed)))
        for gap in gaps:
            say(gap)
        with reader.snapshot(searchable=False) as snapshot:
            occasion = Occasion.of(snapshot, index, failed_queries=failed, cautions=gaps, **look)
            output.write(render(snapshot, hits, layout, occasion))


@contextmanager
def _opened(index: Path, stream: Stream) -> Iterator[Reader]:
    """Only a folder of images needs the code that describes marks, which is slow to load."""
    from hovw_core.index.folder import is_index
    from hovw_core.index.reader import Reader

    if is_index(index):
        with Reader(index) as reader:
            yield reader
        return
    from hovw_core.search.queries import searcher_for

    with searcher_for(index, batch_of(stream)) as searcher:
        yield searcher.index


def _hits(
    stream: Stream, failures: str | None, failed: list[tuple[str, str]]
) -> Iterator[dict[str, Any]]:
    """The failures are read last: in a pipeline, their file appears when the search ends."""
    from hovw_core.records.jsonl import read_lines
    from hovw_core.report.hits import checked_hit, is_failure

    for line in chain.from_iterable(
        map(read_lines, chain(stream.paths(), filter(None, [failures])))
    ):
        try:
            value = line.json()
            if is_failure(value):
                failed.append((value["query"], value["error"]))
            else:
                yield checked_hit(value)
        except BadRecordError as error:
            stream.report(line.where, error)

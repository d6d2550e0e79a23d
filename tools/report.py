"""hovw-report: hits as an HTML file or a PNG contact sheet."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import click

from hovw_core.errors import BadRecordError
from hovw_core.report import DEFAULT_TITLE

from ._index_options import batch_of, index_argument
from ._options import ANY_PATH, inputs_argument, output_option, pass_stream, skip_bad_option
from ._runner import Command, Stream, open_output, say


@click.command("hovw-report", cls=Command)
@index_argument
@inputs_argument
@output_option
@click.option(
    "--format",
    "layout",
    type=click.Choice(("html", "png")),
    help="A report, or a contact sheet.  [default: png if FILE ends in .png, else html]",
)
@click.option("--title", default=DEFAULT_TITLE, metavar="TEXT", help="The heading.")
@click.option(
    "--failures",
    type=ANY_PATH,
    metavar="FILE",
    help="List the queries that hovw-search --failures wrote to FILE as not searched.",
)
@skip_bad_option
@pass_stream
def main(stream: Stream, index: Path, layout: str | None, title: str, failures: str | None) -> None:
    """Turn hits into a report to hand over or print.

    The input is what hovw-search or hovw-watch wrote, and INDEX is what they searched. The report
    is one HTML file with its pictures inside. Each query stands beside its hits, with the matched
    parts outlined and the reason in plain words.

    \b
    Examples:
      hovw-search register.idx query.png | hovw-report register.idx -o report.html
      hovw-report register.idx hits.jsonl -o sheet.png
    """
    to_stdout = stream.output in (None, "-")
    if to_stdout and sys.stdout is not None and sys.stdout.isatty():
        raise click.UsageError("write the report to a file, such as with -o report.html")
    suffix = Path(stream.output or "").suffix.lower()
    if layout is None and suffix in (".pdf", ".jpg", ".jpeg", ".csv", ".docx"):
        raise click.UsageError(f"cannot write {suffix}; name a .html or .png file")
    from hovw_core.report.content import gather
    from hovw_core.report.page import as_html
    from hovw_core.report.sheet import as_sheet
    from hovw_core.search.queries import searcher_for

    write = as_sheet if (layout or suffix[1:]) == "png" else as_html
    failed: list[tuple[str, str]] = []
    with searcher_for(index, batch_of(stream)) as searcher, open_output(stream.output) as output:
        with searcher.index.snapshot(searchable=False) as snapshot:
            report = gather(snapshot, _hits(stream, failures, failed), failed, title)
        for warning in report.warnings:
            say(warning)
        if report.searches or failed or not to_stdout:
            output.write(write(report))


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

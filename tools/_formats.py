"""Which format a command writes hits in."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from hovw_core.report import DEFAULT_TITLE, REPORT_FORMATS
from hovw_core.report.links import RecordUrl

from ._options import Decorator
from ._runner import Stream

_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".png": "png",
    ".csv": "csv",
    ".trec": "trec",
}
_NOT_WRITTEN = (
    ".pdf .ps .doc .docx .odt .rtf .md .pptx .xls .xlsx .ods .tsv .xml .yaml .yml .parquet "
    ".jpg .jpeg .gif .webp .bmp .tif .tiff .svg .avif .heic .zip .gz .bz2 .xz .zst"
)


def format_option(formats: Sequence[str], default: str) -> Decorator:
    return click.option(
        "--format",
        "layout",
        type=click.Choice(formats),
        help=f"What to write.  [default: by FILE's suffix; {default}]",
    )


def title_option(default: str = DEFAULT_TITLE) -> Decorator:
    return click.option("--title", default=default, metavar="TEXT", help="A report's heading.")


record_url_option = click.option(
    "--record-url",
    type=RecordUrl,
    envvar="HOVW_RECORD_URL",
    metavar="TEMPLATE",
    help="Link each hit to the office's record, such as https://office.example/marks/{serial}.  "
    "[default: $HOVW_RECORD_URL]",
)


def choose_format(stream: Stream, layout: str | None, formats: Sequence[str]) -> str:
    """--format, or else by the suffix of -o, or else the first of `formats`."""
    to_file = stream.output not in (None, "-")
    on_terminal = not to_file and sys.stdout is not None and sys.stdout.isatty()
    suffix = Path(stream.output or "").suffix.lower()
    if layout is None:
        layout = _BY_SUFFIX.get(suffix, "table" if on_terminal and "table" in formats else None)
        if layout not in (None, *formats) or suffix in _NOT_WRITTEN.split():
            known = ", ".join(f".{name}" for name in formats if f".{name}" in _BY_SUFFIX)
            hint = "; for a PDF, print the .html from a browser" if suffix == ".pdf" else ""
            raise click.UsageError(f"cannot write {suffix}; end the name in one of {known}{hint}")
    layout = layout or formats[0]
    if on_terminal and layout in REPORT_FORMATS:
        raise click.UsageError(f"write the report to a file, such as with -o report.{layout}")
    if to_file and layout in REPORT_FORMATS:
        target = Path(stream.output or "").resolve()
        if target.is_file() and any(Path(path).resolve() == target for path in stream.inputs):
            raise click.UsageError(f"{stream.output} is an input; give -o another name")
    return layout

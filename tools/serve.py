"""hovw-serve: a search page and a JSON API."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hovw_core.limits import MAX_FILE_BYTES, MIB

from ._formats import record_url_option
from ._index_options import index_argument
from ._runner import Command
from ._web import run_server, server_options

if TYPE_CHECKING:
    from hovw_core.report.links import RecordUrl
    from hovw_core.web.access import Access


@click.command("hovw-serve", cls=Command)
@index_argument
@click.option(
    "--max-upload",
    type=click.IntRange(1, MAX_FILE_BYTES // MIB),
    default=32,
    show_default=True,
    metavar="MIB",
    help="Refuse larger images.",
)
@record_url_option
@server_options(default_port=8460)
def main(index: Path, max_upload: int, record_url: RecordUrl | None, access: Access) -> None:
    """Serve a search page and a JSON API for INDEX.

    On the page you search for a name, a logo or both, filter and compare the hits, rate those that
    matter, and export a report. Changes to the index show without a restart. The server keeps
    nothing: your pictures and chosen hits stay in your browser.

    \b
    Examples:
      hovw-serve register.idx
      curl --data-binary @logo.png 'http://127.0.0.1:8460/api/search?k=5&where=classes=9'
    """
    from hovw_core.web.search import search_app

    run_server(search_app(index, access, max_upload * MIB, record_url), access)

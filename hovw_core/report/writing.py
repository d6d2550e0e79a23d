"""The one way from hits to a report's bytes, for every command and the server."""

import logging
from collections.abc import Iterable, Sequence

from ..errors import HovwError
from ..index.snapshot import Snapshot
from ..search.hits import AnyHit
from .content import gather
from .occasion import Occasion

log = logging.getLogger("hovw")

MAX_HITS = 50_000
MAX_TILES = 2200


def collect(hits: Iterable[AnyHit], layout: str) -> list[AnyHit]:
    """All of them, or an error as soon as they are too many for the layout."""
    kept: list[AnyHit] = []
    for hit in hits:
        kept.append(hit)
        if layout == "png" and len(kept) > MAX_TILES:
            raise HovwError(f"a contact sheet holds at most {MAX_TILES:,} hits; write HTML")
        if len(kept) > MAX_HITS:
            raise HovwError(f"a report holds at most {MAX_HITS:,} hits; give a smaller -k")
    return kept


def render(snapshot: Snapshot, hits: Sequence[AnyHit], layout: str, occasion: Occasion) -> bytes:
    """An "html" report, a "png" contact sheet or a "csv" table of collected hits."""
    if layout == "csv":
        from .spreadsheet import as_csv

        return as_csv(hits, snapshot.fields(), occasion)
    report = gather(snapshot, hits, occasion)
    if occasion.read_files:  # else they are a visitor's, and no news for the server's log
        for warning in report.warnings:
            log.warning("%s", warning)
    if layout == "png":
        from .sheet import as_sheet

        return as_sheet(report)
    from .page import as_html

    return as_html(report)

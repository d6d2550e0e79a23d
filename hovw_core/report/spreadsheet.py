"""A report as CSV: the columns of hovw-search, then each hit's search and the searcher's view."""

from collections.abc import Sequence

from ..metadata.tables import csv_line
from ..search.formats import csv_cells, csv_header, plain
from ..search.hits import AnyHit
from .content import by_search
from .occasion import Occasion

_COLUMNS = "risk note record search query_digest region filters settings searched_at"


def as_csv(hits: Sequence[AnyHit], fields: Sequence[str], occasion: Occasion) -> bytes:
    """Searches have the numbers that they have in the HTML."""
    lines = [csv_header(fields, _COLUMNS.split())]
    for number, search in enumerate(by_search(hits), 1):
        for hit in search if "id" in search[0] else ():
            settings = dict(hit.get("settings", {}))
            region, filters = (plain(settings.pop(name, None)) for name in ("region", "where"))
            others = settings.keys() - {"k", "ticked", "wording"}
            cells = [
                *csv_cells(hit, fields),
                *(hit.get("risk"), hit.get("note"), occasion.link(hit)),
                *(number, hit.get("query_digest"), region.replace("; ", ","), filters),
                "; ".join(f"{name}={plain(settings[name])}" for name in sorted(others)),
                hit.get("searched_at"),
            ]
            lines.append(csv_line(cells))
    return "".join(lines).encode(errors="replace")

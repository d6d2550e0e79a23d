"""Searching for a report, which also shows the queries that found nothing."""

from collections.abc import Sequence
from contextlib import suppress

from ..errors import BadImageError
from ..index.snapshot import Snapshot
from ..inputs.sources import ImageSource, Item, load
from ..records.schema import Record
from ..search.context import search_context
from ..search.hits import AnyHit
from ..search.options import SearchOptions
from ..search.queries import answer
from ..search.searcher import Searcher
from .figures import QUERY_SIDE, figure_of


def hits_or_query(
    searcher: Searcher, options: SearchOptions, query: Item | str
) -> Sequence[AnyHit]:
    """The hits or, for none, what they would have said about the query."""
    with searcher.index.snapshot() as snapshot:
        if hits := answer(searcher, options, lambda _, hits: hits, query):
            return hits
        return [_about(snapshot, query) | search_context(snapshot, options)]


def _about(snapshot: Snapshot, query: Item | str) -> Record:
    if isinstance(query, str):
        key = snapshot.key_of(query)
        mark = {"id": query} if key is None else snapshot.marks([key])[0]
        return _about_record(mark) | {"query_indexed": True}
    image = load(query)
    if not isinstance(image, ImageSource):
        return _about_record(image)
    record = image.new_record(snapshot.preset.name)
    if not image.on_disk:
        with suppress(BadImageError):
            figure = figure_of(image.read(), QUERY_SIDE, untrusted=image.untrusted)
            record |= {"thumbnail": figure.text, "crop": figure.crop}
    return _about_record(record)


def _about_record(record: Record) -> Record:
    about = {
        f"query_{name}": record[name] for name in ("source", "meta", "notes") if name in record
    }
    if record.get("thumbnail") and "crop" in record:
        about["query_thumbnail"] = {"jpeg": record["thumbnail"], "crop": record["crop"]}
    return {"query": record["id"], **about}

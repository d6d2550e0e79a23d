"""Searching for a report, which also shows the queries that found nothing."""

import base64
from collections.abc import Sequence
from dataclasses import replace

import orjson

from ..index.snapshot import Snapshot
from ..indexing.describer import Describer
from ..inputs.sources import ImageSource, Item, load
from ..records.schema import Record
from ..search.hits import AnyHit
from ..search.options import SearchOptions
from ..search.queries import answer
from ..search.searcher import Searcher, indexed_entry, with_wording


def hits_or_query(
    searcher: Searcher, options: SearchOptions, query: Item | str
) -> Sequence[AnyHit]:
    """The hits or, for none, what they would have said about the query."""
    with searcher.index.snapshot() as snapshot:
        if hits := answer(searcher, options, lambda _, hits: hits, query):
            return hits
        given = query if isinstance(query, str) else load(query)
        return [about_query(searcher, snapshot, options, given)]


def about_query(
    searcher: Searcher,
    snapshot: Snapshot,
    options: SearchOptions,
    query: ImageSource | Record | str,
) -> Record:
    """The fields that every hit of such a search has. Its picture is the first page with a mark."""
    if isinstance(query, str):
        entry = indexed_entry(snapshot, query)
    else:
        lost = not (isinstance(query, ImageSource) and query.on_disk)
        describer = replace(Describer.for_queries(snapshot), pictures=lost, region=options.region)
        entry = describer.entry(query)
    context = searcher.context(snapshot, with_wording(snapshot, entry, options), options)
    fields, picture = orjson.loads(entry.pages[0].fields), entry.pages[0].picture
    about = {"query_indexed": isinstance(query, str), "query_page": fields.get("page")}
    if picture and "crop" in fields:
        shown = {"jpeg": base64.b64encode(picture).decode(), "crop": fields["crop"]}
        about["query_thumbnail"] = shown | {"page": fields.get("page")}
    return {"query": entry.id, **context, **{name: about[name] for name in about if about[name]}}

"""What a report says, whatever it is written as."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import BadImageError
from ..index.snapshot import Snapshot
from ..records.jsonl import dumps
from ..search.formats import plain, read_from_mark
from ..search.hits import AnyHit
from . import claims
from .figures import Figure, digest_of, mark_figure, query_figure
from .hits import is_box
from .occasion import Occasion
from .particulars import Particulars, particulars

_GONE = "no longer in the index"
_PICTURED = {"query_source", "query_digest"}
_REPLACED = "its picture has been replaced since the search, so none is shown"


class Found(NamedTuple):
    hit: AnyHit
    query_figure: Figure | None  # of the page that matched
    figure: Figure | None
    notes: Sequence[str]
    about: Particulars


@dataclass
class Search:
    """One query under one set of settings."""

    query: str
    about: Particulars
    wording: str  # given or read, in words
    settings: list[str]
    scope: str
    chosen: bool  # whether a searcher picked its hits
    date: str
    region: Sequence[float] | None
    notes: list[str]
    compared: str = ""
    not_compared: str = ""
    figure: Figure | None = None
    found: list[Found] = field(default_factory=list)


@dataclass
class Report:
    occasion: Occasion
    facts: dict[str, str]
    cautions: list[str]
    searches: list[Search] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about pictures that are missing


def gather(snapshot: Snapshot, hits: Iterable[AnyHit], occasion: Occasion) -> Report:
    """The report of checked hits. One without an `id` stands for a query that found nothing."""
    groups = by_search(hits)
    report = Report(
        occasion, claims.facts(occasion, groups), list(claims.cautions(occasion, groups))
    )
    marks: dict[tuple[Any, ...], tuple[Figure | None, Sequence[str]]] = {}
    for group in groups:
        search = _search(group[0])
        pages = _query_pages(snapshot, group, search, report)
        search.figure = pages[group[0].get("query_page")]
        has_picture = bool(search.figure or _PICTURED & group[0].keys())
        search.compared, search.not_compared = claims.comparison_in_words(group[0], has_picture)
        for hit in group if "id" in group[0] else ():
            version = hit["id"], hit.get("digest"), hit.get("page"), "searched" in hit
            if version not in marks:
                marks[version] = _mark(snapshot, hit, occasion.read_files)
            about = particulars(
                hit["id"], hit.get("meta", {}), occasion.link(hit), read_from_mark(hit)
            )
            search.found.append(Found(hit, pages[hit.get("query_page")], *marks[version], about))
        report.searches.append(search)
    for note, trouble in (
        (_GONE, f"are not in {occasion.index_name}; is it the index that was searched?"),
        (_REPLACED, "have had their pictures replaced since the search; search again"),
    ):
        if ids := [version[0] for version, (_, notes) in marks.items() if note in notes]:
            share = f"{len(ids):,} of {len(marks):,}"
            report.warnings.append(f"{share} marks, such as {ids[0]}, {trouble}")
    return report


def by_search(hits: Iterable[AnyHit]) -> list[list[AnyHit]]:
    """A search that was made twice is shown twice."""
    searches: dict[tuple[bytes, int], list[AnyHit]] = {}
    seen: Counter[tuple[bytes, str | None]] = Counter()
    for hit in hits:
        names = "query", "query_source", "query_digest", "query_meta", "settings", "searched"
        asked = dumps({name: hit[name] for name in names if name in hit} | {"found": "id" in hit})
        seen[asked, hit.get("id")] += 1
        searches.setdefault((asked, seen[asked, hit.get("id")]), []).append(hit)
    return list(searches.values())


def _search(hit: AnyHit) -> Search:
    settings = hit.get("settings", {})
    return Search(
        hit["query"],
        particulars(hit["query"], hit.get("query_meta", {})),
        claims.wording_in_words(hit),
        list(claims.settings_in_words(settings)),
        claims.scope_in_words(hit.get("searched")),
        bool(settings.get("ticked")),
        claims.minute(hit["searched_at"]) if "searched_at" in hit else "",
        settings["region"] if is_box(settings.get("region")) else None,
        [plain(note) for note in hit.get("query_notes", ())],
    )


def _query_pages(
    snapshot: Snapshot, hits: Sequence[AnyHit], search: Search, report: Report
) -> dict[int | None, Figure | None]:
    figures: dict[int | None, Figure | None] = dict.fromkeys(hit.get("query_page") for hit in hits)
    for page in figures:
        try:
            figures[page] = query_figure(snapshot, hits, page, report.occasion.read_files)
        except BadImageError as error:
            if (note := f"no picture: {error}") not in search.notes:
                search.notes.append(note)
                report.warnings.append(f"{search.query}: no picture of the query: {error}")
    return figures


def _mark(snapshot: Snapshot, hit: AnyHit, read_files: bool) -> tuple[Figure | None, Sequence[str]]:
    if (key := snapshot.key_of(hit["id"])) is None:
        return None, [_GONE]
    mark = snapshot.marks([key])[0]
    if "searched" in hit and hit.get("digest") != digest_of(mark):
        return None, [_REPLACED]
    return mark_figure(snapshot, mark, hit.get("page"), read_files), mark.get("notes", ())

"""One portfolio mark against whatever it has not yet been compared with."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, cast

from ..channels.vectors import PREFIX, unpack
from ..errors import BadImageError, OptionError
from ..index.snapshot import Snapshot
from ..inputs.sources import ImageSource, Item, apply
from ..metadata.fields import are_synonyms, fold, leaves
from ..metadata.tables import column_name
from ..records.jsonl import dumps
from ..records.schema import Record
from ..report.particulars import UNDATED, publication
from ..search.hits import Hit, carry_thumbnails
from ..search.options import WATCH_CHANCE, SearchOptions
from ..search.searcher import Searcher
from .state import Progress, WatchState

# Up to so many new marks are all compared; more go through the shortlist.
EXHAUSTIVE_MARKS = 20_000
_FIRST_K = 50
_OPPOSITION_PERIOD = timedelta(days=183)  # with extensions

Query = ImageSource | Record | str


@dataclass(frozen=True)
class Rules:
    max_distance: float | None = None
    max_chance: float | None = None
    exhaustive: bool = False
    where: Sequence[str] = ()
    own: Sequence[str] = ()  # a mark that meets any of these conditions is left out
    own_field: str | None = None  # and so is one that has the query's value in this field
    again: bool = False  # also give the hits that earlier runs gave


class Outcome(NamedTuple):
    query: str
    hits: list[Hit]
    progress: Progress  # to be saved only once the hits have been delivered


class Watch:
    """Picklable, so that workers can each take some of the portfolio.

    The filters are applied after the search. Metadata may arrive or change later than a mark, so
    a close mark that they leave out is held, and comes up in the first run that lets it through.
    """

    def __init__(self, searcher: Searcher, state: WatchState, rules: Rules) -> None:
        self._searcher, self._state, self._rules = searcher, state, rules
        chance = rules.max_chance
        with searcher.index.snapshot() as snapshot:
            if chance is None and rules.max_distance is None:
                if not snapshot.preset.finds_parts:
                    raise OptionError("this index has no chance figures; give --max-distance")
                chance = WATCH_CHANCE
            self._options = SearchOptions(
                max_distance=rules.max_distance, max_chance=chance, direct=chance is None
            )
            for conditions in (rules.where, *([condition] for condition in rules.own)):
                searcher.check(replace(self._options, where=tuple(conditions)))
            if rules.own_field:
                snapshot.select([f"{rules.own_field}!="])

    def look(self, query: Item | str) -> Outcome:
        """The news for an input, or for the id of an indexed mark."""
        return self._look(query) if isinstance(query, str) else apply(self._look, query)

    def _look(self, query: Query) -> Outcome:
        with self._searcher.index.snapshot() as snapshot:
            name, picture, meta = _identify(snapshot, query)
            known = self._state.queries.get(name, Progress())
            if known.picture != picture:
                known = Progress()
            limits = self._options.max_distance, self._options.max_chance, self._rules.exhaustive
            given = [*filter(None, (each.of_meta(meta) for each in snapshot.channels.values()))]
            scope = " ".join(map(str, (snapshot.identity, *limits, *given)))
            if self._rules.again or known.scope != scope or _is_rolled_back(snapshot, known):
                known = replace(known, last_key=0, held=[])

            def wanted(mark: Mapping[str, Any]) -> bool:
                dismissed = (name, mark["id"]) in self._state.dismissed
                return not dismissed and self._passes(snapshot, mark, meta)

            waiting = _marks(snapshot, known.held)
            published, due = _publications(snapshot, known, wanted)
            again = [*filter(wanted, waiting), *due.values()]
            after = min([known.last_key, *(mark["key"] - 1 for mark in again)])
            held = {mark["id"] for mark in waiting if not wanted(mark)}
            reported = dict(known.reported)
            close = self._close_marks(snapshot, query, after)
            if due.keys() - {hit["id"] for hit in close}:  # a shortlist may have lost one
                close = self._close_marks(snapshot, query, after, exhaustive=True)
            news = []
            for hit, mark in zip(close, _marks(snapshot, [h["id"] for h in close]), strict=True):
                digest = _digest_of_mark(snapshot, mark)
                if (mark["id"], digest) == (name, picture):
                    continue
                if not wanted(mark):
                    held.add(mark["id"])
                elif self._rules.again or reported.get(mark["id"]) != digest or mark["id"] in due:
                    reported[mark["id"]] = digest
                    published[mark["id"]] = day = publication(mark["meta"])
                    said = {"published": day == UNDATED or day, "repeated": mark["id"] in due}
                    news.append(cast(Hit, hit | {name: said[name] for name in said if said[name]}))
            last = snapshot.last_key, snapshot.ids([snapshot.last_key])[0]
            progress = Progress(picture, scope, *last, reported, sorted(held), published)
        return Outcome(name, self._dressed(news, close), progress)

    def _close_marks(
        self, snapshot: Snapshot, query: Query, after: int, exhaustive: bool = False
    ) -> list[Hit]:
        """Every mark above key `after` that is within the thresholds, however many."""
        if after == snapshot.last_key:
            return []
        exhaustive |= self._rules.exhaustive or snapshot.last_key - after <= EXHAUSTIVE_MARKS
        k = _FIRST_K
        while True:
            options = replace(self._options, k=k, exhaustive=exhaustive, after_key=after)
            hits = self._searcher.search_for(query, options)
            if len(hits) < k:
                return hits
            k *= 4

    def _passes(self, snapshot: Snapshot, mark: Mapping[str, Any], meta: dict[str, Any]) -> bool:
        def meets(*conditions: str) -> bool:
            selection = snapshot.select(conditions)
            return selection is None or bool(selection.mask[mark["key"]])

        if not meets(*self._rules.where) or any(map(meets, self._rules.own)):
            return False
        field = self._rules.own_field
        return not (field and _values(meta, field) & _values(mark["meta"], field))

    def _dressed(self, news: list[Hit], close: list[Hit]) -> list[Hit]:
        carry_thumbnails(close, news)
        filters = {name: getattr(self._rules, name) for name in ("where", "own", "own_field")}
        added = {"k": "all"} | {name: value for name, value in filters.items() if value}
        return [
            hit | {"rank": rank, "settings": hit["settings"] | added}
            for rank, hit in enumerate(news, 1)
        ]


def _publications(
    snapshot: Snapshot, known: Progress, wanted: Callable[[Mapping[str, Any]], bool]
) -> tuple[dict[str, str], dict[str, dict[str, Any]]]:
    """`Progress.published` for the next run, and the reported marks that are published since."""
    published, due = dict(known.published), {}
    lapsed = (datetime.now(UTC) - _OPPOSITION_PERIOD).date().isoformat()
    for mark in _marks(snapshot, list(known.reported)):
        day = publication(mark["meta"])
        # The first release kept no dates. What can no longer be opposed is no news.
        seen = published.setdefault(mark["id"], day if day < lapsed else "")
        if day not in ("", seen) and not (seen and day == UNDATED) and wanted(mark):
            published[mark["id"]], due[mark["id"]] = day, mark
    return published, due


def _is_rolled_back(snapshot: Snapshot, known: Progress) -> bool:
    """An index restored from a backup gives out keys that the watch has already passed."""
    return known.last_key > snapshot.last_key or snapshot.ids([known.last_key]) != [known.last_id]


def _identify(snapshot: Snapshot, query: Query) -> tuple[str, str, dict[str, Any]]:
    """A query's id, digest and metadata."""
    if isinstance(query, ImageSource):
        return query.id, query.digest, query.fields.get("meta") or {}
    if isinstance(query, dict):
        if not query.keys() & {"stage", "vectors"}:  # only a name
            return query["id"], _digest(b""), query["meta"]
        digest = query.get("source", {}).get("digest") or _digest(dumps(query | {"meta": {}}))
        return query["id"], digest, query.get("meta", {})
    for mark in _marks(snapshot, [query]):
        return query, _digest_of_mark(snapshot, mark), mark["meta"]
    raise BadImageError("no such id in the index")


def _marks(snapshot: Snapshot, ids: Sequence[str]) -> list[dict[str, Any]]:
    return snapshot.marks([key for key in map(snapshot.key_of, ids) if key is not None])


def _digest_of_mark(snapshot: Snapshot, mark: Mapping[str, Any]) -> str:
    if digest := mark.get("source", {}).get("digest"):
        return str(digest)
    # Only of what no upgrade adds, so that an upgrade repeats no alert.
    stored = snapshot.entries([mark["key"]], pictures=False)[0].descriptors[0]
    vectors = (unpack(stored[name]).tobytes() for name in sorted(stored) if name.startswith(PREFIX))
    return _digest(stored.get(snapshot.preset.channel or "", b"") + b"".join(vectors))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _values(meta: dict[str, Any], field: str) -> set[str]:
    field = column_name(field)
    return {fold(str(value)) for name, value in leaves(meta) if are_synonyms(name, field)} - {""}

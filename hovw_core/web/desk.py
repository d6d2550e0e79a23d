"""What the search page can ask of an index. Nothing here opens a file that a request names."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException

from ..errors import HovwError, OptionError
from ..index.reader import Reader
from ..index.snapshot import Snapshot
from ..inputs.images import ImageSource
from ..metadata.fields import Role, fold, role_of
from ..records.jsonl import printable
from ..records.schema import Record
from ..report.answers import about_query
from ..report.figures import digest_of
from ..report.links import RecordUrl
from ..report.occasion import Occasion, now
from ..report.particulars import fields_by_meaning, particulars
from ..report.writing import render
from ..search.formats import read_from_mark
from ..search.hits import AnyHit, Hit, carry_thumbnails
from ..search.options import SearchOptions
from ..search.reasons import likeness, odds, reason, shows_shape
from ..search.searcher import Searcher
from ..search.stream import run_tally
from .app import RejectedFiltersError
from .uploads import upload

MAX_RANK = 1000
_DEEPENING = 4
_MOST_FOUND = 20
_MOST_STATUSES = 60
_LONGEST_NAME = 4096

Query = ImageSource | Record | str


class Desk:
    def __init__(self, folder: str | os.PathLike[str], record_url: RecordUrl | None) -> None:
        self._searcher, self._record_url = Searcher(folder), record_url
        self._searcher.check(SearchOptions())
        # A second connection, so that thumbnails need not wait for a search.
        self._lookups = Reader(folder)
        self.name = printable(self._lookups.folder.absolute().name)

    def warm_up(self) -> None:
        """Load the compiled code before the first visitor needs it."""
        with suppress(HovwError), self._searcher.index.snapshot() as snapshot:
            for key in snapshot.keys()[:1].tolist():
                if jpeg := snapshot.thumbnail(key):
                    self._searcher.search(upload(jpeg, "upload"), SearchOptions())
                else:
                    self._searcher.search_id(snapshot.ids([key])[0], SearchOptions())

    def info(self) -> dict[str, Any]:
        with self._lookups.snapshot(searchable=False) as snapshot:
            info = snapshot.info()
            meanings = fields_by_meaning(info["fields"])
            status = meanings.get("status")
            return info | {
                "name": self.name,
                "meanings": meanings,
                "dates": [field for field in info["fields"] if role_of(field) is Role.DATE],
                "statuses": snapshot.choices(status, _MOST_STATUSES) if status else [],
            }

    def mark(self, mark_id: str) -> dict[str, Any]:
        with self._lookups.snapshot(searchable=False) as snapshot:
            return self._described(snapshot, [_key(snapshot, mark_id)])[0]

    def marks(self, ids: Sequence[str]) -> list[dict[str, Any]]:
        """Those that are still in the index."""
        with self._lookups.snapshot(searchable=False) as snapshot:
            return self._described(snapshot, [*filter(None, map(snapshot.key_of, ids))])

    def find(self, text: str) -> list[dict[str, Any]]:
        """The marks with this id or serial number, or else with this file name."""
        if len(text) > _LONGEST_NAME:
            return []
        with self._lookups.snapshot(searchable=False) as snapshot:
            by_id = filter(None, map(snapshot.key_of, (text, _bare(text))))
            keys = [*dict.fromkeys([*by_id, *_keys_by_serial(snapshot, text)])]
            name = text.replace("\\", "/")
            return self._described(snapshot, keys or snapshot.keys_by_file_name(name, _MOST_FOUND))

    def thumbnail(self, mark_id: str, page: int | None) -> bytes:
        with self._lookups.snapshot(searchable=False) as snapshot:
            mark = snapshot.marks([_key(snapshot, mark_id)])[0]
            jpeg = snapshot.thumbnail(snapshot.on_page(mark, page)["slot"])
        if jpeg is None:
            raise HTTPException(404, "the index has no thumbnail of this mark")
        return jpeg

    def search(self, query: Query, options: SearchOptions, offset: int) -> dict[str, Any]:
        with self._searcher.index.snapshot() as snapshot:
            if isinstance(query, str):
                _key(snapshot, query)
            _check_filters(snapshot, options.where)
            hits: list[dict[str, Any]] = [{**hit} for hit in self._page(query, options, offset)]
            if hits:
                hits[-1]["run"] = run_tally(1, 0, offset + len(hits))
            marks = snapshot.marks([_key(snapshot, hit["id"]) for hit in hits])
            for hit, mark in zip(hits, marks, strict=True):
                hit |= {"reason": reason(hit), "likeness": likeness(hit), "odds": odds(hit)}
                hit |= {"shows_shape": shows_shape(hit), "read": read_from_mark(hit)}
                hit |= self._shown(snapshot, snapshot.on_page(mark, hit.get("page")))
            about = hits[0] if hits else about_query(self._searcher, snapshot, options, query)
            for each in hits or [about]:
                if digest := each.pop("query_source", {}).get("digest"):
                    each["query_digest"] = digest
            allowed = snapshot.select(options.where)
            return {
                "hits": hits,
                "search": {name: about[name] for name in about if _is_about_search(name)},
                "searched_at": now(),
                "notices": [] if allowed is None else allowed.notices,
                "marks": snapshot.count,
                "changed": snapshot.state.changed,
            }

    def export(self, hits: Sequence[AnyHit], layout: str, title: str, opinion: str) -> bytes:
        with self._searcher.index.snapshot(searchable=False) as snapshot:
            occasion = Occasion.of(snapshot, title=title, opinion=opinion, read_files=False)
            occasion.exported_at, occasion.record_url = now(), self._record_url
            return render(snapshot, hits, layout, occasion)

    def _page(self, query: Query, options: SearchOptions, offset: int) -> list[Hit]:
        """A deeper search has a longer shortlist, and so may order marks differently. Pages of one
        size therefore come from one series of searches, each of which only adds to those before."""
        size = depth = options.k or MAX_RANK
        listed: dict[str, Hit] = {}
        found: list[Hit] = []
        while len(listed) < offset + size:
            found += (deeper := self._searcher.search_for(query, replace(options, k=depth)))
            for hit in deeper:
                if len(listed) < depth:
                    listed.setdefault(hit["id"], hit)
            if len(deeper) < depth:
                break
            depth = min(_DEEPENING * depth, MAX_RANK)
        page = list(listed.values())[offset : offset + size]
        carry_thumbnails(found, page)
        for rank, hit in enumerate(page, offset + 1):
            hit["rank"], hit["settings"] = rank, hit["settings"] | {"k": offset + size}
        return page

    def _described(self, snapshot: Snapshot, keys: Sequence[int]) -> list[dict[str, Any]]:
        return [
            {name: mark[name] for name in ("id", "meta", "notes") if name in mark}
            | {"digest": digest_of(mark), **self._shown(snapshot, mark)}
            for mark in snapshot.marks(keys)
        ]

    def _shown(self, snapshot: Snapshot, mark: Mapping[str, Any]) -> dict[str, Any]:
        link = self._record_url.of(mark["id"], mark["meta"]) if self._record_url else None
        about = asdict(particulars(mark["id"], mark["meta"], link))
        # As pairs, since JSON's keys have no order.
        about |= {name: list(about[name].items()) for name in ("leading", "others")}
        return {"about": about, **_picture(snapshot, mark)}


def _is_about_search(field: str) -> bool:
    return field.startswith(("query", "settings", "searched")) and field != "query_thumbnail"


def _check_filters(snapshot: Snapshot, where: Sequence[str]) -> None:
    """Names each condition that is at fault, so that a page can mark it and go on without it."""
    try:
        snapshot.select(where)
    except OptionError:
        causes = {}
        for condition in where:
            try:
                snapshot.select([condition])
            except OptionError as error:
                causes[condition] = str(error)
        if not causes:
            raise
        raise RejectedFiltersError(causes) from None


def _bare(serial: str) -> str:
    """97123456 for 97/123,456."""
    return re.sub(r"[\W_]+", "", fold(serial))


def _keys_by_serial(snapshot: Snapshot, text: str) -> list[int]:
    field = fields_by_meaning(snapshot.fields()).get("serial")
    if not (field and re.fullmatch(r"[\w/., -]*\d[\w/., -]*", text)):
        return []
    keys: list[int] = []
    for spelling in dict.fromkeys((text, _bare(text))):
        with suppress(OptionError):  # such as a file's name, where serials are numbers
            keys += snapshot.keys(snapshot.select([f"{field}={spelling}"]))[:_MOST_FOUND].tolist()
    # A filter takes 97-123456 for a range, and 97,123 for a list.
    serials = (particulars("", mark["meta"]).leading.get("Serial") for mark in snapshot.marks(keys))
    wanted = _bare(text).lstrip("0")
    return [
        k for k, own in zip(keys, serials, strict=True) if _bare(own or "").lstrip("0") == wanted
    ]


def _key(snapshot: Snapshot, mark_id: str) -> int:
    key = snapshot.key_of(mark_id)
    if key is None:
        raise HTTPException(404, "no such id in the index")
    return key


def _picture(snapshot: Snapshot, mark: Mapping[str, Any]) -> dict[str, Any]:
    """The address changes when the mark does, so that a browser may keep the thumbnail."""
    if "crop" not in mark or not snapshot.settings.get("thumbnails"):
        return {}
    page = {"page": mark["page"]} if "page" in mark else {}
    address = urlencode({"id": mark["id"], **page, "v": f"{snapshot.identity}-{mark['key']}"})
    return {"thumbnail": f"/api/thumbnail?{address}", "crop": mark["crop"]}

"""What a report says, whatever it is written as."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import BadImageError, HovwError
from ..index.snapshot import Snapshot
from ..records.jsonl import dumps, printable
from ..search.formats import Hit, plain
from . import DEFAULT_TITLE
from .figures import Figure, mark_figure, query_figure
from .hits import is_box

MAX_HITS = 50_000

_SETTINGS = {
    "k": "the {} nearest marks",
    "where": "only marks with {}",
    "max_distance": "distance at most {}",
    "max_chance": "chance at most {}",
    "region": "only the dashed region of the query (x, y, width, height: {})",
    "whole_only": "whole marks only, not their parts",
    "exhaustive": "every mark compared",
    "expand": "widened to marks that resemble the best hits",
    "channel": "ranked by {} alone",
    "after_key": "only marks added since the last run",
    "ticked": "a selection of the hits",
    "own": "leaving out marks with {}",
    "own_field": "leaving out marks with the query's {}",
}


class Found(NamedTuple):
    hit: Hit
    figure: Figure | None
    notes: Sequence[str]


@dataclass
class Search:
    """One query under one set of settings."""

    query: str
    meta: dict[str, Any]
    settings: list[str]
    region: Sequence[float] | None
    notes: list[str]
    figure: Figure | None = None
    found: list[Found] = field(default_factory=list)


@dataclass
class Report:
    title: str
    index_name: str
    index: dict[str, Any]  # as hovw-index info gives it
    failed_marks: Sequence[tuple[str, str]]
    failed_queries: Sequence[tuple[str, str]]
    searches: list[Search] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about pictures that are missing

    @property
    def changed(self) -> str:
        return str(self.index["changed"])[:16].replace("T", " ") + " UTC"


def gather(
    snapshot: Snapshot,
    hits: Iterable[Hit],
    failures: Sequence[tuple[str, str]] = (),
    title: str = DEFAULT_TITLE,
    read_files: bool = True,
) -> Report:
    """The report of checked hits. Unless `read_files`, no path that a hit names is opened."""
    name = printable(snapshot.folder.absolute().name)
    report = Report(title, name, snapshot.info(), snapshot.failures(), failures)
    marks: dict[str, tuple[Figure | None, Sequence[str]]] = {}
    gone: list[str] = []
    for group in _by_search(hits):
        search = _search(group[0])
        try:
            search.figure = query_figure(snapshot, group, read_files)
        except BadImageError as error:
            search.notes.append(f"no picture: {error}")
            if "query_source" in group[0]:
                report.warnings.append(f"{search.query}: no picture of the query: {error}")
        for hit in group:
            if hit["id"] not in marks:
                if (key := snapshot.key_of(hit["id"])) is None:
                    gone.append(hit["id"])
                    marks[hit["id"]] = None, ["no longer in the index"]
                else:
                    mark = snapshot.marks([key])[0]
                    figure = mark_figure(snapshot, mark, read_files)
                    marks[hit["id"]] = figure, mark.get("notes", ())
            search.found.append(Found(hit, *marks[hit["id"]]))
        report.searches.append(search)
    if gone:
        report.warnings.append(
            f"{len(gone):,} of {len(marks):,} marks, such as {gone[0]}, are not in {name}; "
            "is it the index that was searched?"
        )
    return report


def _by_search(hits: Iterable[Hit]) -> Iterable[list[Hit]]:
    searches: dict[bytes, list[Hit]] = {}
    for count, hit in enumerate(hits):
        if count == MAX_HITS:
            raise HovwError(f"a report holds at most {MAX_HITS:,} hits; give a smaller -k")
        asked = {name: hit.get(name) for name in ("query", "query_source", "settings")}
        searches.setdefault(dumps(asked), []).append(hit)
    return searches.values()


def _search(hit: Hit) -> Search:
    settings = hit.get("settings", {})
    return Search(
        hit["query"],
        hit.get("query_meta", {}),
        list(_in_words(settings)),
        settings["region"] if is_box(settings.get("region")) else None,
        [plain(note) for note in hit.get("query_notes", ())],
    )


def _in_words(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if (name, value) == ("k", "all"):
            yield "any number of hits"
        elif (name, value) == ("k", 1):
            yield "the nearest mark"
        else:
            values = value if isinstance(value, list | tuple) else [value]
            text = {"where": " and ", "own": " or "}.get(name, ", ").join(map(plain, values))
            yield _SETTINGS[name].format(text) if name in _SETTINGS else f"{name}: {text}"

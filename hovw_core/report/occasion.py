"""What is known of a search beyond its hits."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from ..index.snapshot import Snapshot
from ..records.jsonl import printable
from ..search.hits import AnyHit
from . import DEFAULT_TITLE
from .links import RecordUrl


@dataclass
class Occasion:
    index_name: str
    index: dict[str, Any]  # as hovw-index info gives it
    failed_marks: Sequence[tuple[str, str]]
    title: str = DEFAULT_TITLE
    opinion: str = ""  # the searcher's own conclusion
    record_url: RecordUrl | None = None
    searched_at: str | None = None  # None for saved hits, of which `index` then says nothing
    exported_at: str | None = None
    read_files: bool = True  # whether a path that a hit names may be opened
    failed_queries: list[tuple[str, str]] = field(default_factory=list)
    quiet_queries: list[str] = field(default_factory=list)  # those of a watch that have no news
    cautions: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, snapshot: Snapshot, path: Path | None = None, **known: Any) -> Self:
        """`path` is what the user named, which for a folder of images is not the index."""
        path, info = path or snapshot.folder, snapshot.info()
        if path != snapshot.folder:
            info["changed"] = None
        return cls(printable(path.resolve().name), info, snapshot.failures(), **known)

    def link(self, hit: AnyHit) -> str | None:
        return self.record_url.of(hit["id"], hit.get("meta", {})) if self.record_url else None

    def add_filter_notices(self, snapshot: Snapshot, where: Sequence[str]) -> None:
        """Such as that no mark has a value, which may be a slip of the keys."""
        if (allowed := snapshot.select(where)) is not None:
            self.cautions += [f"Filters: {notice}" for notice in allowed.notices]

    def add_unsearched(self, failed: Sequence[tuple[str, str]], passed_over: str | None) -> None:
        """The queries that could not be read, and a summary of files not taken for queries."""
        self.failed_queries += failed
        if passed_over:
            self.cautions.append(f"Among the queries, the search {passed_over}.")


def now() -> str:
    """The time, or the one that SOURCE_DATE_EPOCH fixes for a reproducible build."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    moment = datetime.fromtimestamp(int(fixed), UTC) if fixed.isdecimal() else datetime.now(UTC)
    return moment.isoformat()

"""The fields of a hit. docs/search.md says what each means."""

from collections.abc import Mapping, Sequence
from typing import Any, Required, TypedDict

AnyHit = Mapping[str, Any]  # also one from a file or a browser, or of another release


class Match(TypedDict):
    channel: str
    query_part: str
    part: str
    query_box: list[int] | None  # x, y, width and height in the original picture
    box: list[int] | None
    rotation: int | None
    mirrored: bool
    reversed: bool
    skewed: bool


class Words(TypedDict):
    query: str
    mark: str
    how: str


class Wording(TypedDict):
    query: str
    query_source: str  # "given" or "read"
    mark: str
    source: str
    matches: list[Words]


class Hit(TypedDict, total=False):
    query: Required[str]
    rank: Required[int]
    id: Required[str]
    distance: Required[float]
    chance: float
    grade: str
    by: list[str]
    match: Match
    wording: Wording
    scores: dict[str, float]
    cluster: int
    page: int
    query_page: int
    digest: str
    meta: dict[str, Any]
    settings: dict[str, Any]
    searched: dict[str, Any]
    run: dict[str, int]
    query_indexed: bool
    query_source: dict[str, Any]
    query_meta: dict[str, Any]
    query_notes: list[str]
    query_read: list[str]
    query_thumbnail: dict[str, Any]
    published: str | bool  # from a watch, as is the next
    repeated: bool


def carry_thumbnails(found: Sequence[Hit], kept: Sequence[Hit]) -> None:
    """Give the first kept hit of each page of the query that page's picture."""
    pictures = {h.get("query_page"): h["query_thumbnail"] for h in found if "query_thumbnail" in h}
    for hit in kept:
        if picture := pictures.pop(hit.get("query_page"), None):
            hit["query_thumbnail"] = picture

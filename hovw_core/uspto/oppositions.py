"""Knoch and Lux's selection: oppositions in which one mark stands against one other."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from .bulk import PROCEEDINGS, iso_date, read_bulk, serial_number, text
from .images import SerialImages
from .latest import Fields, Latest

STEPS = (
    "proceedings",
    "oppositions",
    "with exactly two parties",
    "with exactly one property each",
    "with both serial numbers",
)
IMAGE_STEP = "with both images"
PAIR_FIELDS = (
    "query",
    "relevant",
    "query_name",
    "relevant_name",
    "proceeding",
    "filed",
    "status_code",
)


class Selection:
    """Iterates over the pairs; afterwards `counts` has the number left after each step.

    The applicant's mark is the `query`, and the opposer's is the `relevant` one to be found.
    """

    def __init__(self, paths: Iterable[str], images: SerialImages | None = None) -> None:
        self._latest = Latest(_versions(paths))
        self._images = images
        self.counts: dict[str, int] = {}

    def __iter__(self) -> Iterator[Fields]:
        self.counts = dict.fromkeys(STEPS if self._images is None else (*STEPS, IMAGE_STEP), 0)
        for entry in self._latest.by_key():
            for step in STEPS[: entry["passed"]]:
                self.counts[step] += 1
            if (pair := entry["pair"]) is None:
                continue
            if self._images is not None:
                if not (self._images.get(pair["query"]) and self._images.get(pair["relevant"])):
                    continue
                self.counts[IMAGE_STEP] += 1
            yield pair


def sample(pairs: Iterable[Fields], size: int, seed: int) -> list[Fields]:
    """A uniform sample that is the same on every platform, and part of any larger one."""

    def lot(pair: Fields) -> bytes:
        return hashlib.sha256(f"{seed} {pair['proceeding']}".encode()).digest()

    return sorted(heapq.nsmallest(size, pairs, key=lot), key=lambda pair: pair["proceeding"])


def _versions(paths: Iterable[str]) -> Iterator[tuple[str, str, Fields]]:
    for path in paths:
        for entry, issued in read_bulk(path, PROCEEDINGS):
            key = f"{text(entry, 'type-code')} {text(entry, 'number')}"
            passed, pair = _select(entry)
            version = f"{issued:>8} {text(entry, 'status-update-date'):>8}"
            yield key, version, {"passed": passed, "pair": pair}


def _select(entry: Element) -> tuple[int, Fields | None]:
    """How many of `STEPS` the entry passes, and its pair if it passes all."""
    if text(entry, "type-code") != "OPP":
        return 1, None
    parties = entry.findall("party-information/party")
    if len(parties) != 2:
        return 2, None
    parties.sort(key=lambda party: text(party, "role-code") != "D")  # the applicant first
    holdings = [party.findall("property-information/property") for party in parties]
    if any(len(properties) != 1 for properties in holdings):
        return 3, None
    (applied,), (opposing,) = holdings
    if not (serial_number(applied) and serial_number(opposing)):
        return 4, None
    values = (
        serial_number(applied),
        serial_number(opposing),
        text(applied, "mark-text"),
        text(opposing, "mark-text"),
        text(entry, "number"),
        iso_date(entry, "filing-date"),
        text(entry, "status-code"),
    )
    return 5, dict(zip(PAIR_FIELDS, values, strict=True))

"""Case files of the application XML as metadata records."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from ..records.schema import Record
from .bulk import APPLICATIONS, iso_date, read_bulk, serial_number, text
from .images import SerialImages
from .latest import Fields, Latest

# By the drawing code's first digit. Stylised words (5) are verbal, though their look matters.
_KINDS = {"1": "verbal", "2": "non-verbal", "3": "combined", "4": "verbal", "5": "verbal"}
# Any other code is live: a filter for live marks must not hide one that is in doubt.
_DEAD = frozenset(
    str(code)
    for codes in (
        (401, 402, 404, 405, 406),  # the international registration was cancelled
        (*range(600, 610), 614, 618),  # abandoned
        (622,),  # a serial number assigned by mistake
        (626, *range(709, 715), 716),  # cancelled
        (900, 901),  # expired
    )
    for code in codes
)
_DATES = {
    "filed": "filing-date",
    "published": "published-for-opposition-date",
    "registered": "registration-date",
    "abandoned": "abandonment-date",
    "cancelled": "cancellation-date",
    "status_date": "status-date",
}


class Marks:
    """The latest case file for each serial number in application files."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.unnumbered = 0
        self._latest = Latest(self._versions(paths))

    def __len__(self) -> int:
        return len(self._latest)

    def records(
        self, kinds: Collection[str] = (), images: SerialImages | None = None
    ) -> Iterator[Record]:
        """`id` and `meta` by serial number; with `images`, source records of those with one."""
        if images is None:
            for meta in self._latest.by_key():
                if not kinds or meta["kind"] in kinds:
                    yield {"id": meta["serial"], "meta": meta}
            return
        for image in images:
            found = self._latest.get(image.id)
            if found and (not kinds or found["kind"] in kinds):
                yield replace(image, fields={"meta": found}).source_record()

    def _versions(self, paths: Iterable[str]) -> Iterator[tuple[str, str, Fields]]:
        for path in paths:
            for case, issued in read_bulk(path, APPLICATIONS):
                if serial := serial_number(case):
                    changed = text(case, "transaction-date") or issued[:8]
                    yield serial, f"{changed:>8} {issued}", describe(case)
                else:
                    self.unnumbered += 1


def describe(case: Element) -> Fields:
    """A case file's facts; those that it lacks are left out."""
    header = case.find("case-file-header")
    status = text(header, "status-code")
    facts = {
        "serial": serial_number(case),
        "registration": serial_number(case, "registration-number"),
        "wording": text(header, "mark-identification"),
        "kind": _KINDS.get(text(header, "mark-drawing-code")[:1], "other"),
        "drawing_code": text(header, "mark-drawing-code")[:1],
        "status": "dead" if status in _DEAD else "live",
        "status_code": status,
        "classes": _codes(case, "classifications/classification/international-code"),
        "design_codes": _codes(case, "design-searches/design-search/code"),
        "owner": "; ".join(_current_owners(case)),
        **{name: iso_date(header, tag) for name, tag in _DATES.items()},
    }
    return {name: value for name, value in facts.items() if value}


def _codes(case: Element, path: str) -> list[str]:
    return sorted({(code.text or "").strip() for code in case.iterfind(path)} - {""})


def _current_owners(case: Element) -> list[str]:
    """The file lists every owner that the mark has had; the party type rises with each."""
    owners = [
        (text(owner, "party-type").zfill(3), text(owner, "party-name"))
        for owner in case.iterfind("case-file-owners/case-file-owner")
    ]
    latest = max((stage for stage, name in owners if name), default="")
    return list(dict.fromkeys(name for stage, name in owners if name and stage == latest))

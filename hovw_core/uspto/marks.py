"""Case files of the application XML as metadata records."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from ..limits import MAX_WORDINGS
from ..metadata.versions import VERSION_FIELD, is_plain_words, version_key
from ..records.schema import Record
from .bulk import APPLICATIONS, iso_date, iso_day, read_bulk, serial_number, text
from .images import SerialImages
from .latest import Fields, Latest

# By the drawing code's first digit. Stylised words (5) are verbal, though their look matters.
_KINDS = {"1": "verbal", "2": "non-verbal", "3": "combined", "4": "verbal", "5": "verbal"}
# Any other code is live: a filter for live marks must not hide one that is in doubt. That includes
# 400, 403 and 612, which the office lists as dead while their revival is pending.
_DEAD = frozenset(
    str(code)
    for codes in (
        (401, 402, 404, 405, 406),  # the international registration was cancelled
        (411, 412, *range(414, 418)),  # it was restricted
        (*range(600, 611), 614, 618),  # abandoned, or terminated after sanctions
        (622, 632, 968),  # a serial number assigned by mistake, informal, or withdrawn
        (626, *range(709, 715), 716, 781, 782, 783),  # cancelled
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
        self._latest = Latest(self._versions(paths), version_key)

    def __len__(self) -> int:
        return len(self._latest)

    def records(
        self, kinds: Collection[str] = (), images: SerialImages | None = None
    ) -> Iterator[Record]:
        """Source records of the images, in their order; then the other marks by serial number.

        An image whose case file is not among these goes out too: that may come on another day.
        """
        for image in images or ():
            meta = self._latest.get(image.id) or {"serial": image.id}
            if not is_plain_words(meta) and (not kinds or meta.get("kind") in kinds):
                yield replace(image, fields={"meta": meta}).source_record()
        for meta in self._latest.by_key():
            pictured = (
                images is not None and not is_plain_words(meta) and images.get(meta["serial"])
            )
            if not pictured and (not kinds or meta["kind"] in kinds):
                yield {"id": meta["serial"], "meta": meta}

    def _versions(self, paths: Iterable[str]) -> Iterator[tuple[str, str, Fields]]:
        for path in paths:
            for case, issued in read_bulk(path, APPLICATIONS):
                meta = describe(case, iso_day(issued[:8]))
                if "serial" in meta:
                    yield meta["serial"], "", meta
                else:
                    self.unnumbered += 1


def describe(case: Element, extracted: str | None) -> Fields:
    """A case file's facts; those that it lacks are left out. Each is one of `CASE_FIELDS`."""
    header = case.find("case-file-header")
    status = text(header, "status-code")
    drawing = text(header, "mark-drawing-code")[:1]
    statements = _statements(case)
    respellings = (part.strip() for part in ";".join(statements["PM"]).split(";"))
    facts = {
        "serial": serial_number(case),
        "registration": serial_number(case, "registration-number"),
        "wording": text(header, "mark-identification"),
        "pseudo_mark": [part for part in dict.fromkeys(respellings) if part][: MAX_WORDINGS - 1],
        "description": " ".join(statements["DM"]),
        "goods": "\n".join(statements["GS"]),
        "kind": _KINDS.get(drawing, "other"),
        "drawing_code": drawing,
        "status": "dead" if status in _DEAD else "live",
        "status_code": status,
        "classes": _codes(case, "classifications", "international-code"),
        "design_codes": _codes(case, "design-searches", "code"),
        "owner": "; ".join(_current_owners(case)),
        **{name: iso_date(header, tag) for name, tag in _DATES.items()},
        VERSION_FIELD: iso_date(case, "transaction-date") or extracted,
        "extracted": extracted,
    }
    return {name: value for name, value in facts.items() if value}


def _entries(case: Element, container: str) -> list[Element]:
    """Single tags are looked up in C, several times faster than a path."""
    return [entry for found in case.findall(container) for entry in found]


def _statements(case: Element) -> dict[str, list[str]]:
    """Goods and services, pseudo marks and descriptions, by the start of their type code."""
    found: dict[str, list[str]] = {"GS": [], "PM": [], "DM": []}
    for statement in _entries(case, "case-file-statements"):
        texts = found.get(statement.findtext("type-code", "").lstrip()[:2])
        if texts is not None and (said := text(statement, "text")) and said not in texts:
            texts.append(said)
    return found


def _codes(case: Element, container: str, tag: str) -> list[str]:
    codes = (code for entry in _entries(case, container) for code in entry.findall(tag))
    return sorted({(code.text or "").strip() for code in codes} - {""})


def _current_owners(case: Element) -> list[str]:
    """The file lists every owner that the mark has had; the party type rises with each."""
    owners = [
        (text(owner, "party-type").zfill(3), text(owner, "party-name"))
        for owner in _entries(case, "case-file-owners")
    ]
    latest = max((stage for stage, name in owners if name), default="")
    return list(dict.fromkeys(name for stage, name in owners if name and stage == latest))

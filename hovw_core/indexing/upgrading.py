"""Bringing an index to the present format and channels, in place and a commit at a time."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ..channels.protocol import Setup
from ..channels.registry import open_channel
from ..channels.vectors import PREFIX
from ..errors import BadImageError, BadRecordError, OptionError
from ..index.entries import Entry, Page
from ..index.lifecycle import updating
from ..index.snapshot import Snapshot, in_batches
from ..index.writer import Writer
from ..inputs.formats import sniff
from ..inputs.images import ImageSource
from ..params import DEEP_VECTOR, DINOV2_SETTING, SIGLIP_SETTING
from ..records.jsonl import dumps
from ..runtime.batch import Batch
from ..runtime.worker import Failure
from .describer import Describer

log = logging.getLogger("hovw")

FROM_FILES, FROM_PICTURES = "from their files", "from stored pictures"
NO_PICTURE = "with no picture to read"

_PLACE = ("size", "crop", "light")
_ONE_PAGE = "only the first of"  # a note of the first release


def upgrade(
    folder: Path, batch: Batch, wait: float = 0, deep: str | bool | None = None
) -> Counter[str]:
    """Gives the counts of marks by what they were described from. Keys stay, and so do watches."""
    with updating(folder, wait, repairing=True) as writer:
        if deep:
            _choose_network(writer, deep)
        state, view = writer.state, writer.view()
        if wanted := view.outdated:
            if state.upgrading != wanted:
                state.upgrading, state.upgraded_key = wanted, 0
            for name in wanted:
                if name not in state.channels:
                    writer.add_channel(name, 0)
            _describe_again(writer, batch)
            state.channels |= wanted
            state.upgrading, state.upgraded_key = {}, 0
        if wanted or writer.migrated:
            writer.derive_segments()
    return writer.counts


def _choose_network(writer: Writer, network: str | bool) -> None:
    from ..channels.deep.sources import setting_for

    state = writer.state
    if not writer.view().preset.finds_parts:
        raise OptionError("--deep belongs to the default preset")
    if network is True and SIGLIP_SETTING in state.settings:
        return
    chosen = setting_for(network)
    if DINOV2_SETTING in chosen and SIGLIP_SETTING in state.settings:
        raise OptionError("the index has SigLIP 2; build it anew to go back to DINOv2")
    if not chosen.keys() & state.settings.keys() and PREFIX + DEEP_VECTOR in state.channels:
        _set_vector_aside(writer)
    state.settings |= chosen


def _set_vector_aside(writer: Writer) -> None:
    """The new channel takes the name of a vector that the index has, as from DINOv2."""
    state, name = writer.state, f"earlier-{DEEP_VECTOR}"
    if name in state.dimensions:
        raise OptionError(
            f'the index has vectors named "{DEEP_VECTOR}" and "{name}"; build it anew'
        )
    writer.rename_vector(DEEP_VECTOR, name)
    state.settings.pop(DINOV2_SETTING, None)
    state.settings["vectors"] = {**state.settings["vectors"], name: 0.0}
    state.settings["vectors"].pop(DEEP_VECTOR, None)
    log.warning('the vectors named "%s" are kept as "%s", with no weight', DEEP_VECTOR, name)


def _describe_again(writer: Writer, batch: Batch) -> None:
    view, state = writer.view(), writer.state
    newer = {
        name: open_channel(view.preset, Setup(name, version, view.settings, view.model))
        for name, version in state.upgrading.items()
    }
    describer = Describer.for_marks(view)
    channels = {**describer.channels, **newer}
    describer = replace(describer, channels=channels, left_out=channels.keys() - newer.keys())
    if not batch.workers.scheduler:
        describer.prepare()
    keys = view.keys()[view.keys() > state.upgraded_key]
    marks = (_Mark(*mark) for mark in _stored(view, keys))
    with closing(batch.map(_Again(describer), marks, len(keys), forkable=True)) as outcomes:
        for mark, outcome in outcomes:
            if isinstance(outcome, Failure):
                batch.report(mark.entry.id, outcome.error)
                writer.counts["failed"] += 1
            elif stored := writer.find(mark.entry.id):
                writer.set_pages(stored, outcome[1])
                writer.counts[outcome[0]] += 1
            state.upgraded_key = mark.key
            writer.commit_when_due()
    writer.commit()


def _stored(view: Snapshot, keys: Any) -> Iterator[tuple[int, Entry, ImageSource | None]]:
    for some in in_batches(keys, 100):
        for key, entry in zip(some.tolist(), view.entries(some), strict=True):
            source, file = orjson.loads(entry.pages[0].fields).get("source"), None
            if isinstance(source, dict) and source.get("path") != "-":
                with suppress(BadRecordError):
                    file = ImageSource.from_record({"id": entry.id, "source": source})
            yield key, entry, file if file and file.on_disk else None


class _Mark(NamedTuple):
    key: int
    entry: Entry
    file: ImageSource | None

    @property
    def held_bytes(self) -> int:
        return sum(len(page.picture or b"") for page in self.entry.pages)

    def loaded(self) -> "_Mark":
        return self._replace(file=self.file and self.file.loaded())


@dataclass(frozen=True)
class _Again:
    """Gives a mark's pages with the describer's channels made anew, and what they came from."""

    describer: Describer

    def __call__(self, mark: _Mark) -> tuple[str, Sequence[Page]]:
        entry = mark.entry
        if mark.file and (pages := self._from_file(entry, mark.file)):
            origin = FROM_FILES
        else:
            found = [self._from_picture(page) for page in entry.pages]
            origin = FROM_PICTURES if any(found) else NO_PICTURE
            pages = [new or old for new, old in zip(found, entry.pages, strict=True)]
        entry = entry._replace(pages=tuple(pages))
        with suppress(BadRecordError):  # metadata that a later channel cannot use stays as it is
            entry = self.describer.with_meta(entry, entry.meta)
        return origin, entry.pages

    def _from_file(self, entry: Entry, file: ImageSource) -> list[Page] | None:
        """Not if the user cut the mark from its file in another way, as by --region."""
        old = entry.pages[0]
        before = orjson.loads(old.fields)
        try:
            if file.digest != before["source"].get("digest"):
                return None
            first, *further = self.describer.entry(file).pages
            if further and not entry.pages[1:]:  # the first release read no further page
                _, *further = replace(self.describer, left_out=()).entry(file).pages
        except (BadImageError, BadRecordError):
            return None
        now = orjson.loads(first.fields)
        if any(now[name] != before.get(name) for name in _PLACE):
            # Decoding has changed for drawings and faxes; the shape must then follow.
            redrawn = now["size"] != before.get("size") or sniff(file.read()) in ("SVG", "SVGZ")
            if not (redrawn and self.describer.preset.channel in first.descriptors):
                return None
        notes = [note for note in before.pop("notes", ()) if _ONE_PAGE not in note]
        fields = before | {name: now[name] for name in (*_PLACE, "page") if name in now}
        fields = dict(sorted((fields | {"notes": notes} if notes else fields).items()))
        first = Page(dumps(fields), first.picture, _merged(old, first).descriptors)
        return [first, *(map(_merged, entry.pages[1:], further) if entry.pages[1:] else further)]

    def _from_picture(self, page: Page) -> Page | None:
        with suppress(BadImageError, BadRecordError):
            if page.picture:
                picture = ImageSource.from_bytes(page.picture)
                # What the original gave is better than what its small copy gives.
                found = self.describer.entry(picture).pages[0].descriptors
                return page._replace(descriptors=found | page.descriptors)
        return None


def _merged(old: Page, new: Page) -> Page:
    return old._replace(descriptors=old.descriptors | new.descriptors)

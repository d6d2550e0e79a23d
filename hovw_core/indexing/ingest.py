"""Feeding images and records to a writer: new marks are added, changed ones replaced."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress

import orjson

from ..channels.vectors import PREFIX, dimensions_of
from ..errors import BadImageError, BadRecordError
from ..index.entries import Entry, Meta
from ..index.writer import Stored, Writer
from ..inputs.sources import ImageSource, Item
from ..metadata.versions import VERSION_FIELD, image_day, is_plain_words, laid_over
from ..runtime.batch import Batch
from ..runtime.worker import Failure
from .describer import Describer


class Ingest:
    """One run over the inputs.

    A known mark keeps the picture and the metadata fields that its new input does not give,
    unless the run is `from_scratch`: a resumed build, which must end as an uninterrupted one would.
    """

    def __init__(self, writer: Writer, batch: Batch, from_scratch: bool = False) -> None:
        self.writer = writer
        self.batch = batch
        self.from_scratch = from_scratch
        self.seen: set[int] = set()
        view = writer.view()
        self.describer = Describer.for_marks(view)
        self._prepared = False
        self._has_failures = bool(view.info()["failures"])

    def run(self, items: Iterable[Item], on_failure: Callable[[Item], None] | None = None) -> None:
        outcomes = self.batch.map(self.describer.in_batches, self._changed(items), forkable=True)
        with closing(outcomes):
            for item, outcome in outcomes:
                if error := outcome.error if isinstance(outcome, Failure) else self.store(outcome):
                    name = item.id if isinstance(item, ImageSource) else item.where
                    self._store_case_file(item)
                    self.fail(name, item.where, error)
                    if on_failure:
                        on_failure(item)
                self.writer.commit_when_due()

    def store(self, entry: Entry) -> Exception | None:
        """Store the entry, or give the reason why it is refused."""
        try:
            self._store(entry)
        except (BadImageError, BadRecordError) as error:
            return error
        return None

    def set_meta(self, stored: Stored, meta: Meta | None) -> None:
        """A mark whose descriptors change gets a new key, as watches need."""
        writer, key = self.writer, stored.key
        before, channels = _meta_of(stored), self.describer.channels.values()
        changed = (meta or {}) != before
        if changed and any(each.of_meta(meta or {}) != each.of_meta(before) for each in channels):
            (old,) = writer.view().entries([key])
            new = self._as_claimed(self.describer.with_meta(old, meta))
            if new.descriptors != old.descriptors:
                writer.delete(old.id)
                key = writer.insert(new)
        if key == stored.key:
            writer.set_meta(stored, meta)
        self._done(stored.id, key, "updated" if changed else "unchanged")

    def fail(self, name: str, where: str, error: Exception) -> None:
        try:
            self.batch.report(where, error)
        except Exception:
            self.writer.commit()
            raise
        self.writer.note_failure(name, str(error))
        self.writer.counts["failed"] += 1

    def _store(self, given: Entry) -> None:
        writer, dimensions = self.writer, dict(self.writer.state.dimensions)
        for descriptors in given.descriptors:
            dimensions |= dimensions_of(descriptors, dimensions)
        stored = writer.find(given.id)
        if stored is None:
            self._done(given.id, writer.insert(self._as_claimed(given)), "added")
            return
        (old,) = writer.view().entries([stored.key])
        new = self._as_claimed(self._combined(old, given) if self._builds_on(stored) else given)
        if new.descriptors == old.descriptors:
            if [page.fields for page in new.pages] != [page.fields for page in old.pages]:
                stored = writer.set_pages(stored, new.pages)
            self.set_meta(stored, new.meta)
            return
        same_kind = self._has_picture(old) == self._has_picture(given)
        if stored.key in self.seen and same_kind and VERSION_FIELD not in (given.meta or ()):
            raise BadImageError(f'another input already has the id "{given.id}"; the first is kept')
        writer.delete(given.id)
        self._done(given.id, writer.insert(new), "replaced")

    def _combined(self, old: Entry, given: Entry) -> Entry:
        vectors = _vectors_of(given)
        pages = given.pages
        if "" < _image_day(given) < _image_day(old):
            pages = old.pages
        elif not self._has_picture(given) and (self._has_picture(old) or not vectors):
            first, *further = old.pages
            pages = first._replace(descriptors=first.descriptors | vectors), *further
        meta = laid_over(old.meta or {}, given.meta or {})
        return self.describer.with_meta(given._replace(pages=pages), meta)

    def _as_claimed(self, entry: Entry) -> Entry:
        """A mark of plain words loses its picture, where its wording is compared instead."""
        compares_wording = any(channel.meta_fields for channel in self.describer.channels.values())
        if not (compares_wording and is_plain_words(entry.meta or {}) and self._has_picture(entry)):
            return entry
        (page,) = self.describer.entry({"id": entry.id, "meta": entry.meta}).pages
        descriptors = page.descriptors | _vectors_of(entry)
        return entry._replace(pages=(page._replace(descriptors=descriptors),))

    def _store_case_file(self, item: Item) -> None:
        """A register's mark exists, and its status counts, even if its image cannot be read."""
        meta = item.fields.get("meta") if isinstance(item, ImageSource) else None
        if isinstance(item, ImageSource) and isinstance(meta, dict) and VERSION_FIELD in meta:
            with suppress(BadRecordError):
                self._store(self.describer.entry({"id": item.id, "meta": meta}))

    def _has_picture(self, entry: Entry) -> bool:
        return self.describer.preset.channel in entry.descriptors[0]

    def _builds_on(self, stored: Stored) -> bool:
        return not self.from_scratch or stored.key in self.seen

    def _changed(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, less the image files whose bytes are already indexed under their id."""
        scheduler = self.batch.workers.scheduler
        for item in items:
            if isinstance(item, ImageSource) and item.fields.keys() <= {"meta"}:
                stored = self.writer.find(item.id)
                if stored and _same_bytes(item, stored):
                    kept = _meta_of(stored) if self._builds_on(stored) else {}
                    try:
                        self.set_meta(stored, laid_over(kept, item.fields.get("meta") or {}))
                    except BadRecordError as error:
                        self.fail(item.id, item.where, error)
                    self.writer.commit_when_due()
                    continue
            if isinstance(item, ImageSource) and not (self._prepared or scheduler):
                self.describer.prepare()
                self._prepared = True
            yield item

    def _done(self, mark_id: str, key: int, outcome: str) -> None:
        self.seen.add(key)
        self.writer.counts[outcome] += 1
        if self._has_failures:
            self.writer.clear_failures([mark_id])


def _meta_of(stored: Stored) -> Meta:
    meta: Meta = orjson.loads(stored.meta or "{}")
    return meta


def _vectors_of(entry: Entry) -> dict[str, bytes]:
    return {name: data for name, data in entry.descriptors[0].items() if name.startswith(PREFIX)}


def _image_day(entry: Entry) -> str:
    return image_day(str(orjson.loads(entry.pages[0].fields).get("source", "")))


def _same_bytes(image: ImageSource, stored: Stored) -> bool:
    try:
        source = image.location() | {"digest": image.digest}
    except BadImageError:
        return False
    return bool(orjson.loads(stored.fields).get("source") == source)

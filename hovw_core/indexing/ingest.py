"""Feeding images and records to a writer: new marks are added, changed ones replaced."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import orjson

from ..errors import BadImageError, BadRecordError
from ..index.entries import Entry, checksum, require_dimensions
from ..index.writer import Stored, Writer
from ..inputs.sources import ImageSource, Item, apply
from ..metadata.versions import laid_over
from ..runtime.batch import Batch
from ..runtime.parallel import Failure
from ..runtime.worker import Stepwise, attempt
from .describer import Describer


class Ingest:
    """One run over the inputs.

    A known mark keeps the metadata fields that its new input does not give, unless the run is
    `from_scratch`: a resumed build, which must end as an uninterrupted one would.
    """

    def __init__(self, writer: Writer, batch: Batch, from_scratch: bool = False) -> None:
        self.writer = writer
        self.batch = batch
        self.from_scratch = from_scratch
        self.seen: set[int] = set()
        self._has_failures = bool(writer.view().info()["failures"])

    def run(self, items: Iterable[Item]) -> None:
        describer = Describer.for_marks(self.writer.view())
        deep = "deep" in describer.settings
        prepare: Callable[[Item], Any] = partial(apply, describer.prepare_for_network)
        if not deep:
            prepare = Stepwise(partial(apply, describer.prepare), describer.prepare_in_steps)
        with closing(self.batch.map(prepare, self._changed(items))) as outcomes:
            for item, outcome in _through_network(outcomes, describer) if deep else outcomes:
                name = item.id if isinstance(item, ImageSource) else item.where
                if isinstance(outcome, Failure):
                    self.fail(name, item.where, outcome.error)
                elif error := self.store(outcome):
                    self.fail(name, item.where, error)
                self.writer.commit_when_due()

    def store(self, entry: Entry) -> Exception | None:
        """Store the entry, or give the reason why it is refused."""
        try:
            self._store(entry)
        except (BadImageError, BadRecordError) as error:
            return error
        return None

    def fail(self, name: str, where: str, error: Exception) -> None:
        try:
            self.batch.report(where, error)
        except Exception:
            self.writer.commit()
            raise
        self.writer.note_failure(name, str(error))
        self.writer.counts["failed"] += 1

    def _store(self, entry: Entry) -> None:
        writer = self.writer
        require_dimensions(entry.vectors, writer.state.dimensions)
        stored = writer.find(entry.id)
        if stored and stored.checksum == checksum(entry):
            writer.set_appearance(stored, entry)
            self._keep(entry.id, stored, entry.meta)
            return
        if stored and stored.key in self.seen:
            raise BadImageError(f'another input already has the id "{entry.id}"; the first is kept')
        if stored:
            entry = entry._replace(meta=self._meta(stored, entry.meta))
            writer.delete(entry.id)
        key = writer.insert(entry)
        self._done(entry.id, key, "replaced" if stored else "added")

    def _changed(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, less the image files whose bytes are already indexed under their id."""
        for item in items:
            if isinstance(item, ImageSource) and item.fields.keys() <= {"meta"}:
                stored = self.writer.find(item.id)
                if stored and _same_bytes(item, stored):
                    self._keep(item.id, stored, item.fields.get("meta"))
                    self.writer.commit_when_due()
                    continue
            yield item

    def _keep(self, mark_id: str, stored: Stored, meta: dict[str, Any] | None) -> None:
        changed = self.writer.set_meta(stored, self._meta(stored, meta))
        self._done(mark_id, stored.key, "updated" if changed else "unchanged")

    def _done(self, mark_id: str, key: int, outcome: str) -> None:
        self.seen.add(key)
        self.writer.counts[outcome] += 1
        if self._has_failures:
            self.writer.clear_failures([mark_id])

    def _meta(self, stored: Stored, given: dict[str, Any] | None) -> dict[str, Any] | None:
        if self.from_scratch and stored.key not in self.seen:
            return given
        return laid_over(orjson.loads(stored.meta or "{}"), given or {})


def _through_network(
    outcomes: Iterable[tuple[Item, Any]], describer: Describer
) -> Iterator[tuple[Item, Any]]:
    """One copy of the network, in this process, takes the workers' pictures in batches."""
    from ..channels.deep.dinov2 import batches, embed

    for batch in batches(outcomes):
        good = [outcome for _, outcome in batch if not isinstance(outcome, Failure)]
        records = iter(embed(good, describer.settings["deep"]))
        for item, outcome in batch:
            failed = isinstance(outcome, Failure)
            yield item, outcome if failed else attempt(describer.finish, next(records))


def _same_bytes(image: ImageSource, stored: Stored) -> bool:
    try:
        source = image.location() | {"digest": image.digest}
    except BadImageError:
        return False
    return bool(orjson.loads(stored.fields).get("source") == source)

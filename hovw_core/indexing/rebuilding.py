"""What a build owes to the index that it replaces."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import orjson

from ..errors import HovwError
from ..index.reader import Reader
from ..index.snapshot import Snapshot, in_batches
from ..index.writer import Writer
from ..inputs.sources import ImageSource, Item
from ..metadata.versions import laid_over
from .ingest import Ingest

log = logging.getLogger("hovw")


class Predecessor:
    """The index that is being replaced. It stays unless the new one can take its place."""

    def __init__(self, old: Snapshot, ingest: Ingest) -> None:
        self._old, self._ingest = old, ingest
        self._unread: list[str] = []

    def note_failure(self, item: Item) -> None:
        """One bad picture may be forgiven. An input that stands for many never is."""
        if not isinstance(item, ImageSource):
            return
        missed = bool(item.problem and item.path) or self._old.key_of(item.id) is not None
        if item.stands_for_many or (missed and not self._ingest.batch.forgiving):
            self._unread.append(item.where)

    def hand_over(self) -> None:
        folder, count = self._old.folder, self._ingest.writer.state.count
        if self._unread:
            more = f" and {len(self._unread) - 1:,} more" if self._unread[1:] else ""
            raise HovwError(
                f"{folder}: the old index is kept, since {self._unread[0]}{more} could not be "
                "read; correct the inputs, and the build goes on from here"
            )
        if not count:
            raise HovwError(f"{folder}: no mark was read, so the old index is kept")
        if count < self._old.count / 2:
            log.warning("%s: had %s marks, and now has %s", folder, f"{self._old.count:,}", count)
        self._keep_amended_fields()

    def _keep_amended_fields(self) -> None:
        """What hovw-index metadata set is in no input, so a build cannot make it again."""
        old, writer = self._old, self._ingest.writer
        kept: Counter[str] = Counter()
        overruled: Counter[str] = Counter()
        counts = writer.counts.copy()
        for keys in in_batches(old.keys()) if old.state.amended else ():
            for mark in old.marks(keys):
                if stored := writer.find(mark["id"]):
                    given = orjson.loads(stored.meta or "{}")
                    amended = {n: v for n, v in mark["meta"].items() if old.state.is_amended(n)}
                    meta = laid_over(amended, given)
                    kept.update(name for name in meta if meta[name] != given.get(name))
                    overruled.update(n for n in amended if meta.get(n, amended[n]) != amended[n])
                    self._ingest.set_meta(stored, meta)
        writer.counts, writer.state.amended = counts, sorted(kept)
        for message, fields in (
            ("kept the old index's %s; hovw-index metadata --replace drops fields", kept),
            ("the inputs' values replace the old index's %s", overruled),
        ):
            if fields:
                named = ", ".join(f"{name} ({n:,} marks)" for name, n in sorted(fields.items()))
                log.warning(f"%s: {message}", old.folder, named)


@contextmanager
def predecessor(writer: Writer, ingest: Ingest) -> Iterator[Predecessor | None]:
    """None in a first build, or over an index that is empty or past reading."""
    with ExitStack() as stack:
        old = None
        with suppress(HovwError):
            reader = stack.enter_context(Reader(writer.folder))
            old = stack.enter_context(reader.snapshot(searchable=False))
        replaces = old is not None and old.identity != writer.identity and old.count
        yield Predecessor(old, ingest) if old and replaces else None

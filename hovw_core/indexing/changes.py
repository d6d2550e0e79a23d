"""Adding marks and metadata to an index. Each gives the counts of what it did."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import BadRecordError
from ..index.lifecycle import updating
from ..index.snapshot import in_batches
from ..index.writer import Writer
from ..inputs.sources import Item
from ..metadata.names import KEY_COLUMNS
from ..metadata.versions import laid_over
from ..runtime.batch import Batch
from .ingest import Ingest

if TYPE_CHECKING:
    from ..metadata.joining import Metadata


def add(folder: Path, items: Iterable[Item], batch: Batch, wait: float = 0) -> Counter[str]:
    """Add new marks and replace changed ones. This also completes an interrupted first build."""
    with updating(folder, wait) as writer:
        Ingest(writer, batch).run(items)
        learn_if_due(writer)
        writer.state.complete = True
    return writer.counts


def update_metadata(
    folder: Path, table: "Metadata", replace_all: bool = False, wait: float = 0
) -> Counter[str]:
    """Lay the table's rows over their marks' metadata, or put them in its place."""
    with updating(folder, wait) as writer:
        view, ingest, amended = writer.view(), Ingest(writer, Batch()), {*writer.state.amended}
        for keys in in_batches(view.keys()):
            for mark in view.marks(keys):
                bare = {**mark, "meta": None}
                joined = table.attach(bare)
                if joined is not bare and (stored := writer.find(mark["id"])):
                    meta = laid_over({} if replace_all else mark["meta"], joined["meta"])
                    try:
                        ingest.set_meta(stored, meta)
                    except BadRecordError as error:
                        raise BadRecordError(f'{table.path}: id "{stored.id}": {error}') from None
                    amended |= joined["meta"].keys()
        writer.state.amended = sorted(amended.difference(KEY_COLUMNS))
    return writer.counts


def learn_if_due(writer: Writer) -> None:
    if writer.state.count and not writer.view().learned:
        from .learning import learn

        writer.commit()
        learn(writer)

"""Brings an index up to date with bulk files, whichever days they are of."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..index.folder import is_index
from ..indexing import building, changes
from ..indexing.options import BuildOptions
from ..inputs.sources import ImageSource, Item, Line
from ..records.jsonl import dumps
from ..records.schema import Record
from ..runtime.batch import Batch


def update(folder: Path, records: Iterable[Record], batch: Batch, wait: float = 0) -> Counter[str]:
    """Add the records of `Marks`. A missing index is made, with the default settings."""
    if not is_index(folder):
        building.build(folder, (), BuildOptions("default"), batch, wait)
    return changes.add(folder, (_item(*each) for each in enumerate(records, 1)), batch, wait)


def _item(number: int, record: Record) -> Item:
    if "source" in record:
        return ImageSource.from_record(record)
    return Line("case files", number, dumps(record))

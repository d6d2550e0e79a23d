"""Answering many queries, against an index or a mere folder of images."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ..errors import HovwError
from ..index.folder import holds_index_files, is_index
from ..index.reader import Reader
from ..inputs.sources import ImageSource, Item, apply
from ..inputs.triage import has_image_suffix
from ..metadata.marks import open_marks
from ..records.schema import Record
from ..runtime.batch import Batch
from .hits import Hit
from .options import SearchOptions
from .searcher import Searcher

log = logging.getLogger("hovw")

Result = TypeVar("Result")


@contextmanager
def searcher_for(path: Path, batch: Batch) -> Iterator[Searcher]:
    """A searcher of the index at `path`, or of a temporary index of the images there."""
    if is_index(path) or holds_index_files(path) or not path.exists():
        with Reader(path) as index:
            with index.snapshot(searchable=False) as snapshot:
                if snapshot.outdated:
                    lacking = ", ".join(snapshot.outdated)
                    log.info("%s: run hovw-index upgrade for this release's %s", path, lacking)
            yield Searcher(index)
        return
    if path.is_file() and has_image_suffix(str(path)):
        raise HovwError(f"{path}: is one image; name an index or a folder first, then the query")
    from ..indexing.building import build
    from ..indexing.options import BuildOptions

    with tempfile.TemporaryDirectory(prefix="hovw-") as scratch:
        folder = Path(scratch)
        if not build(folder, open_marks([path]), BuildOptions(thumbnails=False), batch)["added"]:
            raise HovwError(f"{path}: is not an index, and holds no image to search")
        with Reader(folder) as index:
            yield Searcher(index)


def answer(
    searcher: Searcher,
    options: SearchOptions,
    encode: Callable[[str, list[Hit]], Result],
    query: Item | str,
) -> Result:
    """`encode(id, hits)` for an input, or for the id of an indexed mark."""
    if isinstance(query, str):
        return encode(query, searcher.search_id(query, options))

    def search(item: ImageSource | Record) -> Result:
        name = item.id if isinstance(item, ImageSource) else item["id"]
        return encode(name, searcher.search(item, options))

    return apply(search, query)

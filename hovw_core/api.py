"""The Python interface: build an index, keep it, and search it. See docs/python.md."""

import io
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from .errors import BadImageError, OptionError
from .imaging.params import BinarizeParams
from .index import checking, reader
from .indexing import building, changes, merging, removing
from .indexing.options import BuildOptions
from .indexing.upgrading import upgrade
from .inputs.sources import ImageSource, Item
from .metadata.joining import Metadata
from .metadata.marks import attach_metadata, open_marks
from .pipeline import Settings, advance
from .records.jsonl import Line, PathLike, dumps
from .records.schema import SOURCE_STAGE, Record, check_record
from .runtime.batch import Batch, stop
from .runtime.parallel import Failure, Workers
from .runtime.threads import one_blas_thread
from .search.duplicates import duplicate_groups
from .search.hits import Hit
from .search.options import DUPLICATE_DISTANCE, SearchOptions
from .search.queries import answer
from .search.searcher import Searcher

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["BuildOptions", "Hit", "ImageSource", "Index", "Record", "SearchOptions", "describe"]

Input: TypeAlias = "PathLike | bytes | Image | NDArray[Any] | ImageSource | Record"
Inputs: TypeAlias = "Input | Iterable[Input]"
_DEPTHS = ((), (1,), (3,), (4,))
OnError = Callable[[str, Exception], None]


@one_blas_thread()
def describe(image: Input, until: str = "tree", *, preset: str = "default") -> Record:
    """One image's record, as the stage commands up to `until` would write it.

    The paper preset has no built-in codebook, so it goes as far as "features".
    """
    return advance(_one(image), until, Settings(binarize=BinarizeParams(preset)))


class Index:
    """An index folder. Searches see each change once it is committed, by whichever process.

    `jobs` and `scheduler` say where batches run. `on_error(where, error)` hears of each bad
    input and lets the rest go on; without it the first is raised. `wait` is how many seconds a
    change waits for another writer.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        on_error: OnError | None = None,
        wait: float = 0,
    ) -> None:
        self.folder = Path(folder).absolute()
        self._batch = _batch(jobs, scheduler, on_error)
        self._wait = wait
        self._searcher = Searcher(reader.Reader(self.folder))

    @classmethod
    def build(
        cls,
        folder: PathLike,
        inputs: Inputs = (),
        options: BuildOptions | None = None,
        *,
        metadata: PathLike | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        on_error: OnError | None = None,
        wait: float = 0,
    ) -> Self:
        """Make an index of exactly these inputs, and open it."""
        batch = _batch(jobs, scheduler, on_error)
        building.build(
            Path(folder), _items(inputs, metadata), options or BuildOptions(), batch, wait
        )
        return cls(folder, jobs=jobs, scheduler=scheduler, on_error=on_error, wait=wait)

    def add(self, inputs: Inputs, *, metadata: PathLike | None = None) -> Mapping[str, int]:
        """Gives the counts of marks "added", "replaced", "updated", "unchanged" and "failed"."""
        return changes.add(self.folder, _items(inputs, metadata), self._batch, self._wait)

    def remove(self, *ids: str) -> int:
        return removing.remove(self.folder, ids, (), self._batch, self._wait)["removed"]

    def merge(self, *shards: PathLike) -> Mapping[str, int]:
        return merging.merge(self.folder, [*map(Path, shards)], self._batch, self._wait)

    def upgrade(self, *, deep: str | bool = False) -> Mapping[str, int]:
        """Gives the counts of marks by what they were described from."""
        return upgrade(self.folder, self._batch, self._wait, deep)

    def update_metadata(self, table: PathLike, *, replace: bool = False) -> Mapping[str, int]:
        with closing(Metadata.load(table)) as rows:
            return changes.update_metadata(self.folder, rows, replace, self._wait)

    def search(
        self, query: "Input | None" = None, options: SearchOptions | None = None, **changes: Any
    ) -> list[Hit]:
        """One query's hits, best first. Keywords, such as `k=5`, change the `options`.

        With `wording=` or `describe=`, no query is needed.
        """
        asked = _asked(options, changes)
        return self._searcher.search(asked.text_as_query() if query is None else _one(query), asked)

    def search_id(
        self, mark_id: str, options: SearchOptions | None = None, **changes: Any
    ) -> list[Hit]:
        return self._searcher.search_id(mark_id, _asked(options, changes))

    def search_many(
        self, queries: Inputs, options: SearchOptions | None = None, **changes: Any
    ) -> Iterator[tuple[str, list[Hit]]]:
        """Each query's id and hits, in input order, on every core."""
        search = partial(answer, self._searcher, _asked(options, changes), _paired)
        with closing(self._batch.map(search, _items(queries))) as outcomes:
            for query, outcome in outcomes:
                if isinstance(outcome, Failure):
                    self._batch.report(query.where, outcome.error)
                else:
                    yield outcome

    def duplicates(self, max_distance: float = DUPLICATE_DISTANCE) -> list[list[str]]:
        return duplicate_groups(self._searcher, self._batch, max_distance)

    def export(self, where: Sequence[str] = ()) -> Iterator[Record]:
        with reader.Reader(self.folder) as index, index.snapshot(searchable=False) as snapshot:
            yield from snapshot.export([where] if isinstance(where, str) else where)

    def info(self) -> dict[str, Any]:
        with self._searcher.index.snapshot(searchable=False) as snapshot:
            return snapshot.info()

    def check(self, *, repair: bool = False) -> None:
        checking.check(self.folder, repair, self._wait)

    def close(self) -> None:
        self._searcher.index.close()

    def __len__(self) -> int:
        return int(self.info()["marks"])

    def __contains__(self, mark_id: str) -> bool:
        with self._searcher.index.snapshot(searchable=False) as snapshot:
            return snapshot.key_of(mark_id) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _batch(jobs: int | None, scheduler: str | None, on_error: OnError | None) -> Batch:
    return Batch(Workers(jobs, scheduler), on_error or stop, forgiving=on_error is not None)


def _asked(options: SearchOptions | None, changes: Mapping[str, Any]) -> SearchOptions:
    try:
        return replace(options or SearchOptions(), **changes)
    except TypeError as error:
        raise OptionError(f"not an option of a search: {error}") from None


def _paired(query: str, hits: list[Hit]) -> tuple[str, list[Hit]]:
    return query, hits


def _one(given: Input) -> ImageSource | Record:
    if isinstance(given, str | os.PathLike):
        return ImageSource.from_path(os.fspath(given))
    if isinstance(given, ImageSource):
        return given
    if isinstance(given, dict):
        check_record(given)
        return ImageSource.from_record(given) if given.get("stage") == SOURCE_STAGE else given
    if isinstance(given, np.ndarray):
        given = _as_image(given)
    if not isinstance(given, bytes):
        tiff = io.BytesIO()
        given.save(tiff, "TIFF", exif=given.getexif())
        given = tiff.getvalue()
    return ImageSource.from_bytes(given, ImageSource.from_bytes(given).digest)


def _as_image(pixels: NDArray[Any]) -> "Image":
    """Grey, RGB or RGBA; of bytes, 16-bit levels, truth values or fractions of white."""
    from PIL.Image import fromarray

    is_fraction = (
        pixels.dtype.kind in "bf" and pixels.size and 0 <= pixels.min() <= pixels.max() <= 1
    )
    if is_fraction or pixels.dtype == np.uint16:
        pixels = np.rint(pixels * (255 if is_fraction else 1 / 257)).astype(np.uint8)
    if (
        pixels.dtype != np.uint8
        or not pixels.size
        or pixels.ndim < 2
        or pixels.shape[2:] not in _DEPTHS
    ):
        raise BadImageError(
            f"an array of {pixels.dtype} with the shape {pixels.shape} is no image; give (height, "
            "width) or (height, width, 3 or 4) of uint8, uint16, or floats from 0 to 1"
        )
    return fromarray(pixels[:, :, 0] if pixels.shape[2:] == (1,) else pixels)


def _items(inputs: Inputs, metadata: PathLike | None = None) -> Iterator[Item]:
    if metadata is not None:
        with closing(Metadata.load(metadata)) as table:
            yield from attach_metadata(_items(inputs), table)
            for warning in table.warnings():
                logging.getLogger("hovw").warning("%s", warning)
        return
    several = isinstance(inputs, Iterable) and not isinstance(
        inputs, str | bytes | dict | np.ndarray
    )
    for number, given in enumerate(cast("Iterable[Input]", inputs if several else [inputs]), 1):
        if isinstance(given, str | os.PathLike):
            yield from open_marks([given])
        elif isinstance(given, dict) and given.get("stage") != SOURCE_STAGE:
            yield Line("<records>", number, dumps(given))
        else:
            yield cast(ImageSource, _one(given))

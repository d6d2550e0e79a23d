"""Segments: faiss files that each hold one lane's unit vectors for a range of keys.

A small segment is flat and searched exactly. A large one is an inverted file of 8-bit codes.
The codes are plain rounded components, so they move between segments without further loss.
Files are written once, never changed, and memory-mapped.
"""

import math
import mmap
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from .database import Segment
from .folder import flush, write_failed
from .selection import Keys, Selection

Vectors = NDArray[np.float32]
Rows = tuple[Vectors, Keys]
InvertedList = tuple[int, NDArray[np.uint8], Keys]

SCALE = np.float32(127)
PROBES = 40  # of about 1.6 * sqrt(n) lists
_CHUNK = 65536


def best_rows(scores: Vectors, keys: Keys, k: int) -> Rows:
    """The `k` highest scores of each row and their keys, best first, padded with -inf and -1."""
    keys = np.broadcast_to(keys, scores.shape)
    if scores.shape[1] > k:
        top = np.argpartition(scores, -k, axis=1)[:, -k:]
        scores, keys = np.take_along_axis(scores, top, 1), np.take_along_axis(keys, top, 1)
    order = np.lexsort((keys, -scores))
    best_scores = np.full((len(scores), k), -np.inf, np.float32)
    best_keys = np.full((len(scores), k), -1, np.int64)
    best_scores[:, : order.shape[1]] = np.take_along_axis(scores, order, 1)
    best_keys[:, : order.shape[1]] = np.take_along_axis(keys, order, 1)
    return best_scores, best_keys


def _codes(vectors: Vectors) -> Vectors:
    codes: Vectors = np.rint(np.clip(vectors, -1, 1) * SCALE)
    return codes


class SegmentFile:
    """An open segment. It stays readable after a writer has deleted the file."""

    def __init__(self, folder: Path, segment: Segment) -> None:
        self.segment = segment
        with (folder / segment.file).open("rb") as stream:
            if stream.seek(0, 2) != segment.bytes:
                raise OSError(f"{segment.file} has the wrong size")
            self._bytes = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            try:
                # Through the descriptor: faiss cannot open a path that is not UTF-8.
                self.index: Any = faiss.read_index(
                    f"/dev/fd/{stream.fileno()}", faiss.IO_FLAG_MMAP_IFC
                )
            except (RuntimeError, MemoryError) as error:
                raise OSError(f"{segment.file} cannot be read") from error
        if not segment.trained:
            flat = faiss.downcast_index(self.index.index)
            values = faiss.rev_swig_ptr(flat.codes.data(), flat.codes.size())
            self._flat: Vectors = values.view(np.float32).reshape(-1, flat.d)
            self._keys: Keys = faiss.vector_to_array(self.index.id_map)

    def share(self, allowed: Selection) -> float:
        """The part of the segment's marks that is allowed."""
        segment = self.segment
        return allowed.count_between(segment.first_key, segment.last_key) / segment.marks

    def search(self, queries: Vectors, k: int, allowed: Selection | None) -> Rows:
        """Each query's `k` best among the `allowed` marks; faiss pads with key -1."""
        segment = self.segment
        share = 1.0 if allowed is None else self.share(allowed)
        if not share:
            return queries[:, :0], np.empty((len(queries), 0), np.int64)
        if share == 1:
            allowed = None
        if not segment.trained:
            if not self._flat.flags.aligned:  # as it lies in the file; numpy would copy each time
                self._flat = self._flat.copy()
            chosen = slice(None) if allowed is None else allowed.mask[self._keys]
            return best_rows((queries @ self._flat.T)[:, chosen], self._keys[chosen], k)

        # The fewer marks are allowed, the farther away their best ones lie.
        enough = 8 * k * self.index.nlist / (segment.vectors * share)
        probes = math.ceil(max(PROBES / math.sqrt(share), enough))
        selector = None if allowed is None else faiss.IDSelectorBitmap(allowed.bitmap)
        parameters = faiss.SearchParametersIVF(nprobe=min(probes, self.index.nlist), sel=selector)
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # on a busy machine they wait longer than the search takes
        try:
            scores, keys = self.index.search(_codes(queries), k, params=parameters)
        finally:
            faiss.omp_set_num_threads(threads)
        return np.where(keys < 0, -np.inf, scores / SCALE**2).astype(np.float32), keys

    def is_intact(self) -> bool:
        return zlib.crc32(self._bytes) == self.segment.crc

    def keys(self) -> Keys:
        """The key of every vector, live or not."""
        if not self.segment.trained:
            return self._keys
        return np.concatenate([keys for _, _, keys in self._lists()])

    def rows(self, live: Selection) -> Iterator[Rows]:
        """The live marks' vectors, a piece at a time."""
        if not self.segment.trained:
            chosen = live.mask[self._keys]
            yield self._flat[chosen], self._keys[chosen]
            return
        for _, codes, keys in self.lists(live):
            yield (codes.astype(np.float32) - 128) / SCALE, keys

    def lists(self, live: Selection) -> Iterator[InvertedList]:
        for number, codes, keys in self._lists():
            if len(chosen := np.flatnonzero(live.mask[keys])):
                yield number, codes[chosen], keys[chosen]

    def _lists(self) -> Iterator[InvertedList]:
        lists = self.index.invlists
        for number in range(self.index.nlist):
            if size := lists.list_size(number):
                codes = faiss.rev_swig_ptr(lists.get_codes(number), size * lists.code_size)
                keys = faiss.rev_swig_ptr(lists.get_ids(number), size)
                yield number, codes.reshape(size, -1), keys

    def centres(self) -> Vectors:
        centres: Vectors = self.index.quantizer.reconstruct_n(0, self.index.nlist)
        return centres


def flat_index(rows: Iterable[Rows], dimension: int) -> Any:
    index = faiss.IndexIDMap(faiss.IndexFlatIP(dimension))
    for vectors, keys in rows:
        index.add_with_ids(vectors, keys)
    return index


def learn_centres(rows: Iterable[Rows], total: int, dimension: int) -> Vectors:
    """Centres for the lists of an inverted file of about `total` vectors."""
    lists = max(1, round(1.6 * math.sqrt(total)))
    random = np.random.default_rng(0)
    share = 32 * lists / total
    sample = np.concatenate([vectors[random.random(len(vectors)) < share] for vectors, _ in rows])
    kmeans = faiss.Kmeans(
        dimension, min(lists, len(sample)), niter=6, spherical=True, min_points_per_centroid=1
    )
    kmeans.train(sample)
    centres: Vectors = kmeans.centroids
    return centres


def inverted_index(centres: Vectors, lists: Iterable[InvertedList], rows: Iterable[Rows]) -> Any:
    """An inverted file of `lists`, which are already sorted under these centres, and `rows`."""
    dimension = centres.shape[1]
    quantizer = faiss.IndexFlatIP(dimension)
    quantizer.add(centres)
    kind = faiss.ScalarQuantizer.QT_8bit_direct_signed
    index = faiss.IndexIVFScalarQuantizer(
        quantizer, dimension, len(centres), kind, faiss.METRIC_INNER_PRODUCT, False
    )
    index.is_trained = True
    for number, codes, keys in lists:
        index.invlists.add_entries(number, len(keys), faiss.swig_ptr(keys), faiss.swig_ptr(codes))
        index.ntotal += len(keys)
    for vectors, keys in _gathered(rows):
        index.add_with_ids(_codes(vectors), keys)
    return index


def _gathered(rows: Iterable[Rows]) -> Iterator[Rows]:
    """The same rows in pieces large enough for matrix products to pay."""
    held: list[Rows] = []
    size = 0
    for piece in rows:
        held.append(piece)
        size += len(piece[1])
        if size >= _CHUNK:
            yield joined(held)
            held, size = [], 0
    if size:
        yield joined(held)


def joined(rows: list[Rows]) -> Rows:
    return np.concatenate([piece[0] for piece in rows]), np.concatenate([p[1] for p in rows])


def write_file(index: Any, path: Path) -> tuple[int, int]:
    """Write a segment durably; gives its size and checksum."""
    crc = 0

    def write(data: bytes) -> int:
        nonlocal crc
        crc = zlib.crc32(data, crc)
        return stream.write(data)

    try:
        with path.open("wb") as stream:
            faiss.write_index(index, faiss.PyCallbackIOWriter(write))
        flush(path)
    except OSError as error:
        raise write_failed(path.parent, error.strerror) from error
    return path.stat().st_size, crc

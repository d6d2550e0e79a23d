"""Segments of unit vectors. faiss is imported late: only large segments need it.

A small segment is flat and searched exactly. A large one is an inverted file of 8-bit codes.
The codes are plain rounded components, so they move between segments without further loss.
"""

import math
import struct
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..channels.protocol import Floats
from .database import Segment
from .segments import PlainFile, Rows, Scored, SegmentFile, joined
from .selection import Keys, Selection

InvertedList = tuple[int, NDArray[np.uint8], Keys]

SCALE = np.float32(127)
PROBES = 40  # of about 1.6 * sqrt(n) lists
_CHUNK = 65536
# faiss's own layout of a flat index with ids: this head twice, the vectors, and then the keys,
# each after its length. Reading and writing it here spares a small index the import.
_FLAT_HEAD = struct.Struct("<4siqqq?i")
_LENGTH = struct.Struct("<Q")


class FlatFile(PlainFile):
    @cached_property
    def _table(self) -> Rows:
        self.verify()
        _, dimension, count, *_ = _FLAT_HEAD.unpack_from(self.bytes.data)
        start = 2 * _FLAT_HEAD.size + _LENGTH.size
        # Copies, since the numbers are not aligned in the file, and numpy would copy each time.
        vectors = self.bytes[start : start + 4 * dimension * count].copy().view("<f4")
        return vectors.reshape(count, dimension), self.bytes[-8 * count :].copy().view("<i8")


class InvertedFile(SegmentFile):
    """Its pieces are the head, and then each list."""

    @cached_property
    def index(self) -> Any:
        """In the file's own bytes; faiss cannot map a file on every system."""
        import faiss

        self.verify([0])
        return faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(self.bytes), len(self.bytes)))

    def piece_ends(self) -> list[int]:
        lists = self.index.invlists
        sizes = [lists.list_size(n) * (lists.code_size + 8) for n in range(self.index.nlist)]
        ends: list[int] = np.cumsum([len(self.bytes) - sum(sizes), *sizes]).tolist()
        return ends

    def search(self, wanted: Floats, k: int, allowed: Selection | None) -> Scored:
        import faiss

        share = 1.0 if allowed is None else self.share(allowed)
        # The fewer marks are allowed, the farther away their best ones lie.
        enough = 8 * k * self.index.nlist / (self.segment.vectors * share)
        probes = min(math.ceil(max(PROBES / math.sqrt(share), enough)), self.index.nlist)
        selector = faiss.IDSelectorBitmap(allowed.bitmap) if allowed and share < 1 else None
        parameters = faiss.SearchParametersIVF(nprobe=probes, sel=selector)
        codes, threads = _codes(wanted), faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # on a busy machine they wait longer than the search takes
        try:
            if self.unchecked.any():
                pieces = self.index.quantizer.search(codes, probes)[1].ravel() + 1
                self.verify(pieces[self.unchecked[pieces]])
            scores, keys = self.index.search(codes, k, params=parameters)
        finally:
            faiss.omp_set_num_threads(threads)
        return np.where(keys < 0, -np.inf, scores / SCALE**2).astype(np.float32), keys

    def keys(self) -> Keys:
        return self._layout[0]

    def rows(self, live: Selection) -> Iterator[Rows]:
        return ((_vectors(codes), keys) for _, codes, keys in self.lists(live))

    def gather(self, allowed: Selection) -> Rows:
        (keys, firsts, starts), size = self._layout, self.index.code_size
        chosen = np.flatnonzero(allowed.mask[keys])
        lists = firsts.searchsorted(chosen, "right") - 1
        places = starts[lists] + size * (chosen - firsts[lists])
        return _vectors(sliding_window_view(self.bytes, size)[places]), keys[chosen]

    @cached_property
    def _layout(self) -> tuple[Keys, Keys, Keys]:
        """Every row's key; and each list's first row and first byte. Its keys follow its codes."""
        self.verify()
        edges = np.array(self.piece_ends())
        sizes = np.diff(edges) // (self.index.code_size + 8)
        spans = zip((edges[1:] - 8 * sizes).tolist(), edges[1:].tolist(), strict=True)
        keys = np.concatenate([self.bytes[start:end] for start, end in spans]).view("<i8")
        return keys, sizes.cumsum() - sizes, edges[:-1]

    def lists(self, live: Selection) -> Iterator[InvertedList]:
        for number, codes, keys in self._lists():
            if len(chosen := np.flatnonzero(live.mask[keys])):
                yield number, codes[chosen], keys[chosen]

    def centres(self) -> Floats:
        centres: Floats = self.index.quantizer.reconstruct_n(0, self.index.nlist)
        return centres

    def _lists(self) -> Iterator[InvertedList]:
        import faiss

        self.verify()
        lists = self.index.invlists
        for number in range(self.index.nlist):
            if size := lists.list_size(number):
                codes = faiss.rev_swig_ptr(lists.get_codes(number), size * lists.code_size)
                keys = faiss.rev_swig_ptr(lists.get_ids(number), size)
                yield number, codes.reshape(size, -1), keys


def open_segment(folder: Path, segment: Segment) -> SegmentFile:
    if not segment.of_vectors:
        return PlainFile(folder, segment)
    return (InvertedFile if segment.trained else FlatFile)(folder, segment)


def write_flat(rows: Iterable[Rows], stream: BinaryIO) -> int:
    """Gives the count of rows."""
    vectors, keys = joined(list(rows))
    for name in (b"IxMp", b"IxFI"):
        stream.write(_FLAT_HEAD.pack(name, vectors.shape[1], len(keys), 1 << 20, 1 << 20, True, 0))
    for numbers in (np.ascontiguousarray(vectors, "<f4"), np.ascontiguousarray(keys, "<i8")):
        stream.writelines((_LENGTH.pack(numbers.size), numbers.data))
    return len(keys)


def learn_centres(rows: Iterable[Rows], total: int) -> Floats:
    """Centres for the lists of an inverted file of about `total` vectors."""
    import faiss

    lists = max(1, round(1.6 * math.sqrt(total)))
    random = np.random.default_rng(0)
    share = 32 * lists / total
    sample = np.concatenate([vectors[random.random(len(vectors)) < share] for vectors, _ in rows])
    kmeans = faiss.Kmeans(
        sample.shape[1], min(lists, len(sample)), niter=6, spherical=True, min_points_per_centroid=1
    )
    kmeans.train(sample)
    centres: Floats = kmeans.centroids
    return centres


def write_inverted(
    centres: Floats, lists: Iterable[InvertedList], rows: Iterable[Rows], stream: BinaryIO
) -> int:
    """Of `lists`, which are already sorted under these centres, and `rows`."""
    import faiss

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
    faiss.write_index(index, faiss.PyCallbackIOWriter(stream.write))
    return int(index.ntotal)


def _codes(vectors: Floats) -> Floats:
    codes: Floats = np.rint(np.clip(vectors, -1, 1) * SCALE)
    return codes


def _vectors(codes: NDArray[np.uint8]) -> Floats:
    return (codes.astype(np.float32) - 128) / SCALE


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

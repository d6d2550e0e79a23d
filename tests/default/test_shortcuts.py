"""Each fast path of the default preset gives what the plain way does."""

import gc
import weakref

import cv2
import numpy as np
import orjson
import pytest

from hovw_core.errors import BadImageError
from hovw_core.features.grid import CELLS, VIEWS
from hovw_core.index.describer import Describer
from hovw_core.index.reader import Index
from hovw_core.pipeline import Settings, advance
from hovw_core.records.images import ImageSource
from hovw_core.records.jsonl import dumps
from hovw_core.records.schema import STAGES
from hovw_core.search.correlation import TURNS, Correlator
from hovw_core.search.default import DefaultRanker
from hovw_core.shapes.closure import CLOSING_REACH, _closed
from hovw_core.words.lanes import turn_free, unit_grids
from hovw_core.words.model import builtin_model
from hovw_core.words.signature import HARMONICS
from hovw_core.worker import Failure, Stepwise, attempt_all


def random_grids(count):
    grids = np.random.default_rng(count).integers(-127, 128, (count, VIEWS, 2, HARMONICS), np.int8)
    grids[:, :, 1, builtin_model().frequencies == 0] = 0
    return grids


@pytest.mark.parametrize("shape", [(1, 1), (40, 63), (64, 64), (150, 262), (518, 97)])
def test_closing_on_bits_is_opencvs(shape):
    mask = (np.random.default_rng(0).random(shape) < 0.03).astype(np.uint8)
    reach = max(2, round(CLOSING_REACH * min(max(shape), 2 * min(shape))))
    squares = round(0.41 * reach)
    expected = np.pad(mask, reach)
    for operation in (cv2.dilate, cv2.erode):
        for kind, times in ((cv2.MORPH_RECT, squares), (cv2.MORPH_CROSS, reach - squares)):
            element = cv2.getStructuringElement(kind, (3, 3))
            expected = operation(expected, element, iterations=times, borderValue=0)
    assert np.array_equal(_closed(mask), expected[reach:-reach, reach:-reach])


def test_the_factored_projection_is_the_dense_one():
    model, grids = builtin_model(), np.random.default_rng(0).random((5, CELLS), np.float32)
    expected = model.grid(grids)
    assert np.abs(model.factored_grid(grids) - expected).max() < 1e-4 * np.abs(expected).max()


def test_turn_free_products_ignore_a_turn_and_a_mirror():
    frequencies, grids = builtin_model().frequencies, unit_grids(random_grids(3))
    moved = ((grids[:, :, 0] + 1j * grids[:, :, 1]) * np.exp(0.7j * frequencies)).conj()
    moved = np.stack((moved.real, moved.imag), axis=2, dtype=np.float32)
    products = turn_free(grids, frequencies)
    assert np.allclose(turn_free(moved, frequencies), products, atol=1e-5)
    assert not np.allclose(products[0], products[1], atol=1e-2)


def test_tiled_correlation_is_the_best_of_every_turn():
    frequencies, query, grids = builtin_model().frequencies, random_grids(2), random_grids(150)
    a, b = (g[:, :, 0] + 1j * g[:, :, 1] for g in (unit_grids(query), unit_grids(grids)))
    turns = np.exp(2j * np.pi / TURNS * np.outer(frequencies, np.arange(TURNS)))
    plain, mirrored = ((np.einsum("qvh,nvh->vqnh", x, b) @ turns).real for x in (a.conj(), a))
    found = Correlator(frequencies).cosines(query, grids)
    assert np.allclose(found.upright, plain[..., 0], atol=1e-5)
    assert np.allclose(found.best, np.maximum(plain, mirrored).max(axis=-1), atol=1e-5)


def test_a_batch_in_steps_gives_the_entries_of_piped_records(marks):
    describer = Describer("default", {"thumbnails": True}, builtin_model(), [])
    images = [ImageSource.from_path(path) for path in sorted(marks.glob("*.png"))[::3]]
    expected = []
    for record in images:
        for stage in STAGES[: STAGES.index("tree") + 1]:
            record = orjson.loads(dumps(advance(record, stage, Settings())))
        expected.append(describer.prepare(record))
    images.insert(1, ImageSource.from_bytes(b"no picture"))
    found = attempt_all(Stepwise(describer.prepare, describer.prepare_in_steps), images)
    failure = found.pop(1)
    assert isinstance(failure, Failure)
    assert isinstance(failure.error, BadImageError)
    assert found == expected


def test_a_ranker_is_freed_without_the_collector(marks, invoke, tmp_path):
    invoke("hovw-index", "build", tmp_path / "index", marks / "fox-badge.png")
    with Index(tmp_path / "index") as index, index.snapshot() as snapshot:
        gc.disable()
        try:
            ranker = weakref.ref(DefaultRanker(snapshot))
            assert ranker() is None
        finally:
            gc.enable()

"""Each fast path of the default preset gives what the plain way does."""

import gc
import weakref

import cv2
import numpy as np
import orjson
import pytest

from hovw_core.channels.protocol import Setup, unit_rows
from hovw_core.channels.registry import channels_for, open_channel
from hovw_core.channels.shape.model import builtin_model
from hovw_core.channels.shape.rarity import NEIGHBOURS
from hovw_core.errors import BadImageError
from hovw_core.features.grid import CELLS
from hovw_core.index.reader import Reader
from hovw_core.indexing.describer import Describer
from hovw_core.inputs.images import ImageSource
from hovw_core.pipeline import Settings, advance
from hovw_core.presets import DEFAULT
from hovw_core.records.jsonl import dumps
from hovw_core.records.schema import STAGES
from hovw_core.runtime.worker import Failure, attempt_all
from hovw_core.search.fused import FusedRanker
from hovw_core.shapes.closure import CLOSING_REACH, _closed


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


def test_a_batch_in_steps_gives_the_entries_of_piped_records(marks):
    channels = {
        name: open_channel(DEFAULT, Setup(name, version, {}, builtin_model()))
        for name, version in channels_for(DEFAULT, {}).items()
    }
    describer = Describer(DEFAULT, channels, builtin_model())
    images = [ImageSource.from_path(path) for path in sorted(marks.glob("*.png"))[::3]]
    expected = []
    for record in images:
        for stage in STAGES[: STAGES.index("tree") + 1]:
            record = orjson.loads(dumps(advance(record, stage, Settings())))
        expected.append(describer.entry(record))
    images.insert(1, ImageSource.from_bytes(b"no picture"))
    found = attempt_all(describer.in_batches, images)
    failure = found.pop(1)
    assert isinstance(failure, Failure)
    assert isinstance(failure.error, BadImageError)
    assert found == expected


def test_a_ranker_is_freed_without_the_collector(marks, invoke, tmp_path):
    invoke("hovw-index", "build", tmp_path / "index", marks / "fox-badge.png")
    with Reader(tmp_path / "index") as index, index.snapshot() as snapshot:
        gc.disable()
        try:
            ranker = weakref.ref(FusedRanker(snapshot))
            assert ranker() is None
        finally:
            gc.enable()


def test_rarity_in_whole_numbers_is_that_of_the_lane():
    model, rows = builtin_model(), np.random.default_rng(0).normal(size=(6, 320)).astype(np.float32)
    cosines = np.sort(unit_rows(model.upright(rows)) @ model.common_parts)
    expected = 1 - cosines[:, -NEIGHBOURS - 1 : -1].mean(axis=1)
    assert model.as_first_released.part_rarity(rows) == pytest.approx(expected, abs=0.004)

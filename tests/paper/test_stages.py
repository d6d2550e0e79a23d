import copy

import cv2
import numpy as np
import pytest

from hovw_core.channels.shape.stage import assign_words
from hovw_core.codebook.codebook import Codebook
from hovw_core.codebook.stage import learn_codebook
from hovw_core.errors import BadImageError, BadRecordError
from hovw_core.imaging.params import BinarizeParams
from hovw_core.inputs.images import ImageSource
from hovw_core.params import ShapeParams
from hovw_core.pipeline import Settings, advance
from hovw_core.records.jsonl import dumps, read_records
from hovw_core.trees.clusters import Clusters, assign_cluster
from hovw_core.trees.comparison import edit_script


@pytest.fixture(scope="module")
def settings(staged):
    return Settings(
        BinarizeParams("paper"),
        model=Codebook.from_bytes((staged / "words.model").read_bytes()),
        clusters=Clusters.from_bytes((staged / "clusters.model").read_bytes()),
    )


def first(path):
    return next(read_records(path))[1]


def test_every_route_gives_the_same_bytes(staged, settings):
    expected = (staged / "cluster.jsonl").read_bytes()
    for stage in ("binarize", "shapes", "features", "words", "tree", "cluster"):
        records = [record for _, record in read_records(staged / f"{stage}.jsonl")]
        assert b"".join(dumps(advance(r, "cluster", settings)) for r in records) == expected
    images = [ImageSource.from_path(record["id"]) for record in records]
    assert b"".join(dumps(advance(image, "cluster", settings)) for image in images) == expected


def test_unknown_fields_pass_and_stale_ones_do_not(staged, settings):
    record = advance(first(staged / "binarize.jsonl") | {"mine": [1]}, "cluster", settings)
    other = learn_codebook([record])
    again = assign_words(record, other)
    assert again["mine"] == [1]
    assert not {"tree", "cluster", "clusters", "layers"} & set(again)
    with pytest.raises(BadRecordError, match="same --model"):
        advance(again, "tree", settings)


def test_sibling_order_survives_a_turn_even_between_equal_areas(mask_record):
    mask = np.zeros((100, 200), np.uint8)
    mask[10:30, 10:30] = mask[50:60, 50:90] = 1
    for x in (120, 170):
        cv2.circle(mask, (x, 50), 20, 1, -1)
    cv2.circle(mask, (170, 50), 8, 0, -1)
    turns = [advance(mask_record(np.rot90(mask, k)), "features", Settings()) for k in range(4)]
    settings = Settings(model=learn_codebook(turns[:1], 4))
    trees = [advance(record, "tree", settings)["tree"] for record in turns]
    assert trees[0]["parent"] == [-1, 0, 0, 2, 0, 0]
    assert trees[0]["hole"] == [True, False, False, True, False, False]
    assert all((t["parent"], t["word"]) == (trees[0]["parent"], trees[0]["word"]) for t in trees)


def test_a_busy_picture_keeps_its_largest_shapes_and_says_so(mask_record):
    mask = np.zeros((60, 200), np.uint8)
    mask[1:30:3, ::3] = mask[40:, 50:90] = 1
    record = advance(mask_record(mask), "shapes", Settings(shapes=ShapeParams(0, 10)))
    assert [shape["area"] for shape in record["shapes"]] == [800] + [1] * 9
    assert record["notes"] == ["busy picture: kept the 10 largest of 671 shapes"]
    record = advance(mask_record(mask), "shapes", Settings(shapes=ShapeParams(0.01)))
    assert len(record["shapes"]) == 1
    assert "notes" not in record


def test_an_empty_mask_is_a_bad_image(mask_record):
    with pytest.raises(BadImageError, match="no ink"):
        advance(mask_record(np.zeros((5, 5), np.uint8)), "shapes", Settings())


def damaged_copies(record, fields):
    """The record with each field, and the first and last item at every level in it, spoilt."""
    paths = [(name,) for name in fields]
    for path in paths:
        value = record
        for step in path:
            value = value[step]
        steps = value if isinstance(value, dict) else (0, -1) if isinstance(value, list) else ()
        paths += [(*path, step) for step in steps]
    for *way, last in paths:
        for junk in (None, "x", -7, 2**40, 1e300, 0.5, [], [[]], [[1, 2]], {"a": 1}):
            holder = damaged = {**record, way[0] if way else last: None}
            damaged.update(copy.deepcopy({name: record[name] for name in fields}))
            for step in way:
                holder = holder[step]
            holder[last] = junk
            yield damaged


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("stage", "fields"),
    [
        ("binarize", ["layers"]),
        ("shapes", ["shapes"]),
        ("features", ["shapes", "features"]),
        ("words", ["shapes", "words", "centres", "spacing", "codebook"]),
        ("tree", ["tree", "nodes", "codebook"]),
    ],
)
def test_a_damaged_record_is_refused_or_gives_a_sound_result(staged, settings, stage, fields):
    good, refused = first(staged / "tree.jsonl"), 0
    for record in damaged_copies(first(staged / f"{stage}.jsonl"), fields):
        try:
            tree = advance(record, "tree", settings)
            dumps(assign_cluster(tree, settings.clusters))
            for distance in ("ordered", "unordered"):
                assert 0 <= edit_script(tree, good, distance)["distance"] < np.inf
        except BadRecordError:
            refused += 1
    assert refused > 30

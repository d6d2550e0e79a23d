import figures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageFont, ImageOps

from hovw_core import BadRecordError, describe
from hovw_core.channels.shape.correlation import TILT_COST, TILTS, TURNS, Correlator
from hovw_core.channels.shape.lanes import lanes, turn_free, unit_grids
from hovw_core.channels.shape.model import builtin_model
from hovw_core.channels.shape.signature import HARMONICS, Signatures, pack
from hovw_core.features.outline import elastic_distances, heights
from hovw_core.search.expansion import NEIGHBOURS, Neighbours, kinship
from hovw_core.shapes.parts import read_parts

FREQUENCIES = builtin_model().frequencies


def signature(picture):
    return Signatures.read([pack(describe(picture))])


def as_complex(grids):
    unit = unit_grids(grids)
    return unit[:, :, 0] + 1j * unit[:, :, 1]


@given(st.integers(0, 2**32), st.integers(1, 200))
def test_the_correlation_kernel_equals_the_sum_at_every_turn(seed, count):
    grids = np.random.default_rng(seed).integers(-127, 128, (count + 2, 2, 2, HARMONICS), np.int8)
    query, marks = as_complex(grids[:2]), as_complex(grids[2:])
    turns = np.exp(2j * np.pi * np.outer(FREQUENCIES, np.arange(TURNS)) / TURNS)
    plain, mirrored = (
        np.einsum("qvk,mvk,kt->vqmt", side, marks, turns).real for side in (query.conj(), query)
    )
    found = Correlator(FREQUENCIES).cosines(grids[:2], grids[2:])
    tilts = np.arange(-TILTS, TILTS + 1)
    upright = (plain[..., tilts] - TILT_COST * abs(tilts)).max(axis=3)
    assert found.upright == pytest.approx(upright, abs=1e-4)
    assert found.best == pytest.approx(np.maximum(plain, mirrored).max(axis=3), abs=1e-4)


@given(arrays(np.int8, (1, 2, 2, HARMONICS)), st.floats(0, 7), st.booleans())
def test_no_turn_or_mirror_changes_the_turn_free_products(grid, angle, mirrored):
    moved = as_complex(grid) * np.exp(1j * angle * FREQUENCIES)
    moved = np.stack((moved.real, -moved.imag if mirrored else moved.imag), 2).astype(np.float32)
    expected = turn_free(unit_grids(grid), FREQUENCIES)
    assert turn_free(moved, FREQUENCIES) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("lane", "change"),
    [
        ("upright", lambda picture: ImageOps.invert(picture.resize((90, 90)))),
        ("turned", lambda picture: ImageOps.mirror(figures.turned(picture, 113))),
        ("pieces", figures.rearranged),
    ],
)
def test_each_lane_ignores_what_it_should(lane, change):
    pictures = figures.pieces(), change(figures.pieces()), figures.boot()
    mark, changed, other = (lanes(signature(p), builtin_model())[lane][0] for p in pictures)
    assert mark @ changed > 0.9
    assert mark @ other < 0.6


def test_an_outline_is_nearer_its_bent_and_mirrored_self_than_another():
    bent = figures.polygons(
        [(30, 20), (180, 55), (110, 80), (150, 120), (55, 115), (95, 180), (70, 190), (30, 120)]
    )
    pictures = figures.flag(), ImageOps.mirror(figures.flag()), bent, figures.boot()
    outlines = heights(np.stack([signature(p).outlines["points"][0] for p in pictures]))
    pairs = np.array([(0, other) for other in range(4)])
    same, mirrored, bent, other = elastic_distances(outlines, outlines, pairs)
    assert same == 0
    assert mirrored < 0.04 < bent < 0.7 * other


def boxes(picture, kind):
    """The parts of one kind, in the picture's pixels."""
    record = describe(picture, "shapes")
    scale, corner = record["crop"][2] / record["canvas"][0], record["crop"][:2]
    parts = [part for part in record["parts"] if part["kind"] == kind]
    return [(np.array(part["box"]) * scale + np.tile(corner, 2)).tolist() for part in parts]


def test_a_device_that_runs_off_its_badge_is_a_part():
    picture = Image.new("L", (220, 220), 255)
    draw = ImageDraw.Draw(picture)
    draw.ellipse((10, 10, 210, 210), fill=0)
    draw.polygon([(70, 60), (160, 60), (125, 100), (125, 220), (100, 220), (100, 100)], fill=255)
    assert boxes(picture, "inside")[0] == pytest.approx([70, 60, 160, 207], abs=5)


def test_a_word_across_a_device_is_taken_away():
    picture = Image.new("L", (420, 260), 255)
    draw = ImageDraw.Draw(picture)
    draw.polygon([(210, 10), (300, 95), (120, 95)], fill=0)
    draw.pieslice((130, 85, 290, 245), 0, 180, fill=0)
    draw.text((210, 130), "ENDHURNE", 0, ImageFont.load_default(64), anchor="mm")
    assert pytest.approx([120, 10, 300, 245], abs=4) in boxes(picture, "group")


@pytest.mark.parametrize(
    "fault", [{"roots": [99]}, {"roots": []}, {"roots": [0, 1]}, {"layer": "x"}, {"salience": 2}]
)
def test_a_malformed_part_is_refused(fault):
    record = describe(figures.boot(), "shapes")
    with pytest.raises(BadRecordError, match="malformed parts"):
        read_parts(record | {"parts": [record["parts"][0] | fault]})


def test_flow_reaches_the_far_end_of_a_family_before_a_nearer_stranger():
    family = np.stack((np.linspace(0, 1, 30), np.zeros(30)), 1)
    strangers = np.random.default_rng(0).normal((0, 0.5), 0.03, (30, 2))
    points = np.concatenate((family, strangers))

    def nearest(point, skip):
        distances = np.linalg.norm(points - point, axis=1).astype(np.float32)
        order = np.argsort(distances)[skip:]
        return Neighbours(order, distances[order])

    def neighbours(key):
        return Neighbours(*(row[:NEIGHBOURS] for row in nearest(points[key], 1)))

    keys, shared = kinship(nearest((-0.02, 0), 0), neighbours)
    assert shared[keys == 29] > shared[keys >= 30].max()

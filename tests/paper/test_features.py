import cv2
import mahotas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hovw_core.errors import BadRecordError
from hovw_core.features.vector import shape_features
from hovw_core.shapes.borders import read_shapes, trace

CIRCULARITY, BENDING, ECCENTRICITY, CONVEXITY = range(25, 29)
ARROW = np.array([[-5, -1], [1, -1], [1, -3], [5, 0], [1, 4], [1, 1], [-5, 2]], float)


def features_of(mask):
    return shape_features(read_shapes(trace(mask, 0, 500)[0]))


def polygon(corners, scale, degrees=0, centre=(300, 300)):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2]
    points = ((corners @ turn.T + centre) * 16).round().astype(np.int32)
    return cv2.fillPoly(np.zeros((600, 600), np.uint8), [points], 1, shift=4)


def by_mahotas(region):
    rows, columns = np.nonzero(region)
    y, x = np.abs(rows - rows.mean()), np.abs(columns - columns.mean())
    radius = max(np.hypot(x + 0.5, y).max(), np.hypot(x, y + 0.5).max())
    return mahotas.features.zernike_moments(region, radius, degree=8)


def enclosed(shapes, shape, size):
    """The pixels of a shape and of all that it holds."""
    border = [shapes.border(shape)]
    region = cv2.drawContours(np.zeros(size, np.uint8), border, 0, 1, cv2.FILLED)
    return cv2.drawContours(region, border, 0, 0) if shapes.hole[shape] else region


@given(arrays(np.uint8, (11, 14), elements=st.integers(0, 1), fill=st.nothing()).filter(np.any))
def test_zernike_equals_mahotas_on_any_object_or_hole(mask):
    shapes = read_shapes(trace(mask, 0, 500)[0])
    for shape, row in enumerate(shape_features(shapes)):
        region = enclosed(shapes, shape, mask.shape)
        assert region.sum() == shapes.area[shape]
        assert row[:25] == pytest.approx(by_mahotas(region), abs=1e-6)


def test_zernike_equals_mahotas_on_a_large_shape():
    mask = polygon(ARROW, 50, 17)
    assert features_of(mask)[0, :25] == pytest.approx(by_mahotas(mask), abs=1e-6)


def test_a_disc_measures_one_throughout():
    disc = cv2.circle(np.zeros((300, 300), np.uint8), (150, 150), 120, 1, -1)
    assert features_of(disc)[0, 25:] == pytest.approx([1, 1, 1, 1], abs=0.02)


@pytest.mark.parametrize("degrees", [0, 10, 22.5, 45])
def test_a_square_keeps_its_measures_as_it_turns(degrees):
    row = features_of(polygon(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]), 150, degrees))[0]
    assert row[CIRCULARITY] == pytest.approx(4 / np.pi, rel=0.03)
    assert row[[ECCENTRICITY, CONVEXITY]] == pytest.approx([1, 1], abs=0.01)


def test_a_cross_and_a_bar_have_their_known_convexity_and_eccentricity():
    mask = np.zeros((620, 620), np.uint8)
    mask[210:410, 10:610] = 1
    # A 3 x 1 outline has second moments of 9 and 5/3 about its axes.
    assert features_of(mask)[0, ECCENTRICITY] == pytest.approx(5 / 27, rel=0.02)
    cross = features_of(mask | mask.T)[0]
    assert cross[CONVEXITY] == pytest.approx((4 + 4 * np.sqrt(2)) / 12, rel=0.03)
    assert cross[BENDING] > 2 * features_of(mask)[0, BENDING]


@pytest.mark.parametrize(
    ("scale", "degrees", "centre"),
    [(40, 0, (250, 330)), (40, 33, (300, 300)), (20, 200, (300, 300))],
)
def test_features_ignore_position_rotation_and_scale(scale, degrees, centre):
    upright = features_of(polygon(ARROW, 40))[0]
    moved = features_of(polygon(ARROW, scale, degrees, centre))[0]
    assert moved[:25] == pytest.approx(upright[:25], abs=0.02)
    assert moved[25:] == pytest.approx(upright[25:], rel=0.06)


def test_a_hole_is_described_like_the_object_of_its_form():
    arrow = polygon(ARROW, 30)
    assert features_of(1 - arrow)[1] == pytest.approx(features_of(arrow)[0], rel=0.02, abs=1e-6)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=8))
def test_any_polygon_gives_finite_features_or_an_error(points):
    shapes = read_shapes([{"parent": -1, "hole": False, "area": 1, "points": points}])
    try:
        assert np.isfinite(shape_features(shapes)).all()
    except BadRecordError as error:
        assert "encloses nothing" in str(error)


def test_an_endless_border_is_refused():
    points = [0, 0, 32000, 32000] * 200
    with pytest.raises(BadRecordError, match="longer than"):
        shape_features(read_shapes([{"parent": -1, "hole": False, "area": 1, "points": points}]))

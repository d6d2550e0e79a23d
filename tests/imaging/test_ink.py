import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from sketches import KEY_COUNTS, counts, ink_of, key, overlap, painted, saved

from hovw_core.errors import BadImageError
from hovw_core.imaging.contours import Borders
from hovw_core.imaging.paper import paper_mask
from hovw_core.imaging.shading import find_shading

KEY = key()
TIGHT = KEY[46:351, 46:355]
DOWN, ACROSS = np.mgrid[0:1:800j, 0:1:800j]


def grain(shape, deviation):
    return np.random.default_rng(0).normal(0, deviation, shape)


def scan(light):
    page = (key(800) * 0.85 + 25) * light + grain(light.shape, 4)
    for x, y in np.random.default_rng(1).integers(0, 800, (200, 2)):
        page[y : y + 2, x : x + 2] = 20
    return saved(page, "JPEG", quality=70)


def drawn_on(grey, *polygons, thickness=0):
    page = grey.copy()
    for polygon in map(np.array, polygons):
        if thickness:
            cv2.polylines(page, [polygon], True, 0, thickness)
        else:
            cv2.fillPoly(page, [polygon], 0)
    return page


def dithered(grey):
    return saved(Image.fromarray(grey.astype(np.uint8)).convert("1"))


def with_pale_parts():
    picture = painted(KEY, (0, 0, 60), (255, 255, 255))
    picture[240:] = painted(KEY[240:], (255, 225, 150), (255, 255, 255))
    return picture


FAULTS = {
    "reversed": lambda: 255 - KEY,
    "equal brightness": lambda: painted(KEY, (255, 0, 0), (0, 130, 0)),
    "yellow on white": lambda: painted(KEY, (255, 235, 0), (255, 255, 255)),
    "faint all over": lambda: KEY // 10 + 230,
    "pale parts": with_pale_parts,
    "on a very pale badge": lambda: np.pad(KEY * 0.93, 10, constant_values=255),
    "tight crop": lambda: TIGHT,
    "tight crop, reversed": lambda: 255 - TIGHT,
    "huge margins": lambda: np.pad(KEY, ((300, 2000), (1900, 400)), constant_values=255),
    "large": lambda: key(3000),
    "small": lambda: key(80),
    "coarse JPEG": lambda: saved(KEY, "JPEG", quality=25),
    "off-white paper": lambda: (
        painted(KEY, (40, 40, 40), (235, 225, 200)) + grain((400, 400, 3), 5)
    ),
    "noise on white": lambda: KEY + grain(KEY.shape, 12),
    "slanting light": lambda: scan(1 - 0.4 * ACROSS - 0.15 * DOWN),
    "vignette": lambda: scan(1 - 0.8 * ((ACROSS - 0.4) ** 2 + (DOWN - 0.5) ** 2)),
    "shadow": lambda: scan(0.75 - 0.22 * np.tanh(6 * (ACROSS + DOWN - 1.2))),
    "gradient": lambda: painted(KEY, 255, np.linspace((20, 40, 120), (150, 30, 90), 400)[:, None]),
    "frame": lambda: np.pad(KEY, 3),
    "inset frame": lambda: drawn_on(KEY, [(3, 3), (396, 3), (396, 396), (3, 396)], thickness=2),
    "edge of the page": lambda: drawn_on(KEY, [(0, 0), (13, 0), (3, 399), (0, 399)]),
    "dust far off": lambda: drawn_on(
        np.pad(KEY, 150, constant_values=255), [(20, 20), (26, 20), (26, 26), (20, 26)]
    ),
    "dithered paper": lambda: dithered(key(800) * 0.9),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_mark_survives(fault):
    mask = ink_of(FAULTS[fault]()).mask
    assert counts(mask) == KEY_COUNTS
    assert overlap(mask, KEY) > 0.85
    assert len(cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]) < 10
    assert 200 < max(mask.shape) < 320


BOLD = key(800)[:450]
ROWS, COLUMNS = np.indices(BOLD.shape)
SHADINGS = {
    "dithered": lambda: dithered(cv2.resize(BOLD, None, fx=0.4, fy=0.4) * 0.4 + 153),
    "stippled": lambda: np.where(np.random.default_rng(0).random(BOLD.shape) < 0.08, BOLD, 255),
    "lined": lambda: np.where(ROWS % 10 < 2, BOLD, 255),
    "hatched": lambda: np.where((ROWS + COLUMNS) % 14 < 4, BOLD, 255),
}


@pytest.mark.parametrize("shading", SHADINGS)
def test_shading_is_read_as_a_tint(shading):
    ink = ink_of(SHADINGS[shading]())
    assert overlap(ink.mask, BOLD) > 0.85
    assert counts(ink.mask) == (1, 1)


def test_small_text_is_not_shading():
    mask = np.zeros((120, 500), np.uint8)
    for line in range(7):
        cv2.putText(mask, "Registered trade mark of the company", (5, 16 + 15 * line), 0, 0.5, 255)
    mask = (mask > 127).view(np.uint8)
    assert find_shading(mask, Borders.of(mask).points) is None


def test_a_line_of_one_pixel_in_a_very_large_picture_stays_whole():
    page = np.full((4000, 4000), 255, np.uint8)
    cv2.circle(page, (2000, 2000), 1800, 0, 1)
    cv2.line(page, (200, 2000), (3800, 2100), 0, 1)
    cv2.circle(page, (2000, 2050), 400, 0, -1)
    assert counts(ink_of(page).mask) == (1, 2)


def test_pale_ink_stays_joined_to_dark_ink():
    page = np.full((256, 256), 255, np.uint8)
    page[20:236, 20:128], page[20:236, 128:236] = 0, 200
    assert counts(ink_of(page).mask) == (1, 0)


def test_a_tiny_disc_is_enlarged_with_a_smooth_edge():
    y, x = np.mgrid[-12:13, -12:13]
    mask = ink_of((np.hypot(x, y) < 10.4) * 255).mask
    [border], _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    assert cv2.arcLength(border, True) ** 2 / cv2.contourArea(border) / (4 * np.pi) < 1.15


def test_a_full_bleed_badge_is_ink_and_its_corners_are_not():
    badge = np.full((256, 256), 255, np.uint8)
    cv2.rectangle(badge, (20, 20), (235, 235), 0, 42)
    badge[30:226, 30:226] = 0
    cv2.circle(badge, (128, 128), 50, 255, -1)
    for ink in ((20, 20, 30), (240, 90, 30)):
        assert counts(ink_of(painted(badge, ink, (255, 255, 255))).mask) == (1, 1)


def test_a_mark_cropped_to_its_own_frame_keeps_it():
    assert counts(ink_of(np.pad(KEY, 18)).mask) == (KEY_COUNTS[0] + 1, KEY_COUNTS[1] + 1)


def test_a_long_mark_gets_twice_the_working_size():
    assert 500 < ink_of(np.hstack([KEY] * 3)).mask.shape[1] < 530


def test_the_crop_maps_the_mask_back_onto_the_original():
    page = np.full((900, 1300), 255, np.uint8)
    page[200:700, 500:1100] = 0
    ink = ink_of(np.pad(page, 4))
    scale = ink.crop[2] / ink.mask.shape[1]
    box = np.array(cv2.boundingRect(ink.mask)) * scale + (*ink.crop[:2], 0, 0)
    assert np.abs(box - (504, 204, 600, 500)).max() < 3


def test_polarity_is_found_and_can_be_forced():
    assert not ink_of(KEY).light
    assert ink_of(255 - KEY).light
    forced = ink_of(KEY, polarity="light")
    assert forced.light
    assert forced.mask.mean() > 0.7
    assert counts(ink_of(KEY, polarity="dark").mask) == KEY_COUNTS


def test_a_tight_region_keeps_the_background_of_the_whole_picture():
    ink = ink_of(255 - KEY, region=(300, 120, 90, 100))
    assert ink.background == (0,)
    assert counts(ink.mask) == (1, 0)
    assert abs(ink.crop[0] - 300) <= 3
    with pytest.raises(BadImageError, match="outside the picture"):
        ink_of(KEY, region=(400, 0, 10, 10))


BLANKS = {
    "white": lambda: np.full((99, 99), 255),
    "transparent": lambda: np.dstack([KEY, KEY, KEY, KEY * 0]),
    "grain": lambda: saved(240 + grain((400, 400), 4), "JPEG"),
    "uneven light": lambda: 240 - 100 * ACROSS + grain(ACROSS.shape, 3),
    "dust": lambda: np.where(np.random.default_rng(0).random((600, 600)) < 0.0003, 0, 255),
    "one pixel": lambda: np.zeros((1, 1)),
}


@pytest.mark.parametrize("blank", BLANKS)
def test_a_blank_picture_is_an_error(blank):
    with pytest.raises(BadImageError, match="blank"):
        ink_of(BLANKS[blank]())


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)),
    st.integers(1, 30),
    st.sampled_from(["auto", "dark", "light"]),
)
def test_any_picture_gives_ink_or_a_clear_error(cells, enlargement, polarity):
    try:
        ink = ink_of(cells.repeat(enlargement, 0).repeat(enlargement, 1), polarity=polarity)
    except BadImageError as error:
        assert "blank" in str(error)
    else:
        assert ink.mask.max() == 1
        assert ink.mask.shape == ink.contrast.shape == ink.pixels.shape


@pytest.mark.parametrize("light", [False, True])
def test_the_papers_method_removes_impulses_and_hairlines(light):
    page = np.where(np.random.default_rng(0).random(KEY.shape) < 0.02, 255 - KEY, KEY)
    mask, found_light = paper_mask(255 - page if light else page, "auto")
    assert (counts(mask), found_light, mask.shape) == ((2, 1), light, KEY.shape)
    assert (paper_mask(page, "light")[0] != paper_mask(page, "dark")[0]).all()


def test_the_papers_method_says_when_it_erases_everything():
    with pytest.raises(BadImageError, match="default preset"):
        paper_mask(255 - 255 * np.eye(99, dtype=np.uint8)[9:-9], "auto")

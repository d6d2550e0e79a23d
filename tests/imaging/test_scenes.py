import cv2
import numpy as np
import pytest
from sketches import counts, ink_of, key, overlap, painted, pdf_of, saved

from hovw_core import describe

BLUE, WHITE = (18, 58, 122), (255, 255, 255)
DOWN, ACROSS = np.indices((600, 800))
SIGN = (250, 130), (560, 160), (555, 450), (245, 470)
PROSE = "every notice under this letter is given in writing and takes effect on delivery"


def bold_key(side):
    picture = key(side)
    picture[side * 6 // 10 :, : side * 6 // 10] = 255  # its hairline box
    return picture


def is_the_key(ink):
    return counts(ink.mask) == (2, 1) and overlap(ink.mask, bold_key(400)) > 0.75


def bricks():
    joints = (DOWN % 30 < 4) | ((ACROSS + DOWN // 30 * 40) % 80 < 4)
    return np.where(joints[..., None], (190, 184, 170), (146, 71, 52))


def wood():
    return (1 + 0.15 * np.sin(DOWN / 3))[..., None] * (119, 74, 41)


def photograph(scenery, corners, ink=BLUE, ground=(245, 242, 232)):
    picture = scenery.astype(np.uint8)
    cv2.fillPoly(picture, [np.array(corners)], ground)
    picture[180:430, 275:525] = painted(bold_key(250), ink, ground)
    light = (1 - ACROSS / 2500 - DOWN / 4000)[..., None]
    return saved(picture * light + np.random.default_rng(0).normal(0, 3, light.shape), "JPEG")


PHOTOGRAPHS = {
    "desk along one side": lambda: photograph(wood(), [(110, 0), (800, 0), (800, 600), (50, 600)]),
    "desk along two": lambda: photograph(wood(), [(110, 60), (800, 90), (800, 600), (50, 600)]),
    "a sliver of desk": lambda: photograph(wood(), [(20, 0), (800, 0), (800, 600), (8, 600)]),
    "light sign": lambda: photograph(bricks(), SIGN),
    "dark sign": lambda: photograph(bricks(), SIGN, WHITE, BLUE),
}


@pytest.mark.parametrize("scene", PHOTOGRAPHS)
def test_the_mark_is_read_off_its_sheet(scene):
    ink = ink_of(PHOTOGRAPHS[scene]())
    assert is_the_key(ink)
    x, y, width, height = cv2.boundingRect((bold_key(250) < 128).view(np.uint8))
    assert np.abs(np.subtract(ink.crop, (275 + x, 180 + y, width, height))).max() < 10


def test_a_badge_on_photographed_paper_is_kept():
    ink = ink_of(photograph(np.full((600, 800, 3), 240), SIGN, WHITE, BLUE))
    assert ink.crop[2] > 310 and ink.mask.mean() > 0.6


def test_a_label_keeps_what_surrounds_its_panel():
    label = np.full((600, 800, 3), (146, 71, 52), np.uint8)
    cv2.putText(label, "LOCKWELL", (150, 560), 0, 3, WHITE, 9)
    ink = ink_of(photograph(label, SIGN))
    assert ink.crop[1] + ink.crop[3] > 555


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize(
    ("cell", "greys", "ink"),
    [
        (10, (255, 204), BLUE),
        (7.3, (254, 238), (250, 200, 0)),
        (25, (153, 102), WHITE),
        (6, (255, 204), (210, 210, 210)),
    ],
)
def test_a_checkerboard_is_background(cell, greys, ink, kind):
    rows, columns = (np.indices((400, 400)) / cell).astype(int)
    board = np.array(greys)[(rows + columns) % 2][..., None]
    found = ink_of(saved(painted(bold_key(400), np.array(ink), board), kind, quality=90))
    assert overlap(found.mask, bold_key(400)) > 0.8


@pytest.mark.parametrize(("greys", "device"), [((255, 0), True), ((255, 180), False)])
def test_a_chequered_mark_keeps_its_squares(greys, device):
    flag = np.array(greys, np.uint8)[(np.indices((400, 400)) // 40).sum(axis=0) % 2]
    if device:
        cv2.circle(flag, (200, 200), 60, 0, -1)
    ink = ink_of(flag)
    assert min(ink.crop[2:]) >= 400 and 0.4 < ink.mask.mean() < 0.6


def with_prose(width, height, top, lines):
    page = np.full((height, width), 255, np.uint8)
    for line in range(lines):
        cv2.putText(page, PROSE, (70, top + 24 * line), 0, 0.5, 0, 1, cv2.LINE_AA)
    return page


@pytest.mark.parametrize("place", [(70, 40), (600, 900)])
def test_of_a_letter_only_the_logo_is_read(place):
    page, (x, y) = with_prose(800, 1100, 200, 25), place
    page[y : y + 110, x : x + 110] = bold_key(110)
    page[170:172, 70:730] = 0
    ink = ink_of(page)
    assert is_the_key(ink)
    assert np.abs(np.subtract(ink.crop[:2], (x + 11, y + 11))).max() < 4


def test_a_letter_says_that_its_text_was_left_out():
    lines = b"".join(b"(%s) '" % PROSE.encode() for _ in range(20))
    record = describe(
        pdf_of(b"70 740 m 130 740 l 100 800 l f BT /F 11 Tf 16 TL 70 700 Td %s ET" % lines)
    )
    assert "page of text" in record["notes"][0]
    assert len(record["shapes"]) == 1


def test_a_label_with_much_text_is_left_whole():
    label = with_prose(760, 760, 330, 10)
    label[30:230, 40:240] = key(200)
    cv2.putText(label, "LOCK", (420, 700), 0, 2, 0, 8)
    assert ink_of(label).crop[3] > 640


def test_a_page_with_no_figure_is_left_whole():
    assert ink_of(with_prose(800, 1100, 200, 25)).crop[3] > 580


@pytest.mark.parametrize("lines", [5, 25])
def test_a_signature_is_not_the_logo(lines):
    page = np.dstack([with_prose(800, 1100, 200, lines)] * 3)
    page[40:150, 600:710] = bold_key(110)[..., None]
    turns = np.arange(90)
    scrawl = np.stack([90 + 2 * turns + 20 * np.sin(turns / 2), 900 + 30 * np.sin(turns / 1.7)], 1)
    cv2.polylines(page, [scrawl.astype(np.int32)], False, BLUE, 1, cv2.LINE_AA)
    assert is_the_key(ink_of(page))

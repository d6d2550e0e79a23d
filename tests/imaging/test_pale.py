import cv2
import numpy as np
import pytest
from sketches import counts, ink_of, key, painted, saved

WHITE = (255, 255, 255)


def bar():
    picture = np.full((400, 900, 3), 255, np.uint8)
    picture[170:230, 480:860] = 0
    return picture


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("tint", [(228, 228, 228), (240, 240, 240), (255, 250, 228)])
def test_a_pale_device_beside_dark_ink_is_kept(tint, kind):
    picture = bar()
    picture[:, :400] = painted(key(), tint, WHITE)
    picture[230:, :250] = 255  # its hairline box
    assert counts(ink_of(saved(picture, kind, quality=90)).mask) == (3, 1)


@pytest.mark.parametrize("what", ["card", "hard shadow", "soft shadow"])
def test_a_card_or_a_shadow_is_still_paper(what):
    tint = np.full((400, 900, 3), 255, np.uint8)
    if what == "card":
        tint[100:300, 400:880] = 235
    elif what == "hard shadow":
        tint[200:270, 500:880] = 235
    else:
        tint[290:330, 500:840] = 225
        tint = cv2.GaussianBlur(tint, (0, 0), 12)
    assert ink_of(np.minimum(bar(), tint)).crop == ink_of(bar()).crop


def test_a_pale_line_drawing_is_kept():
    picture = bar()
    cv2.circle(picture, (200, 200), 120, (230, 230, 230), 5, cv2.LINE_AA)
    assert counts(ink_of(picture).mask) == (2, 1)

import cv2
import numpy as np
import pytest
from sketches import KEY_COUNTS, counts, ink_of, key, painted

from hovw_core.imaging.layers import layers_of

GREEN, GOLD = (10, 70, 50), (220, 170, 60)


def on_white(picture, margin):
    return np.pad(picture, ((margin, margin), (margin, margin), (0, 0)), constant_values=255)


def ink_layer(picture):
    return layers_of(ink_of(picture))[0][1]


def label(side):
    picture = np.full((side, side, 3), GREEN, np.uint8)
    blots = np.random.default_rng(0).integers(0, 200, (12, 48, 3), np.uint8)
    picture[: side // 4] = cv2.resize(blots, (side, side // 4))
    for top in range(side * 3 // 10, side, side // 28):
        cv2.putText(picture, "fine print on a label " * 4, (10, top), 0, side / 1200, GOLD, 2)
    return picture


@pytest.mark.parametrize("rim", [np.s_[:2], np.s_[:, -1:], np.s_[[0, -1]]])
def test_a_white_line_left_from_cropping_does_not_make_the_background_ink(rim):
    picture = painted(key(), GOLD, GREEN)
    picture[rim] = 255
    assert counts(ink_layer(picture)) == KEY_COUNTS
    assert counts(ink_layer(on_white(picture, 2))) == KEY_COUNTS


def test_a_card_keeps_its_outline_and_shows_its_drawing():
    card = np.full((300, 300, 3), GREEN, np.uint8)
    cv2.circle(card, (100, 100), 50, GOLD, -1)
    cv2.circle(card, (200, 200), 40, (200, 30, 30), -1)
    assert counts(ink_layer(on_white(card, 40))) == (1, 2)


def test_two_photographs_have_different_ink():
    def photograph(seed):
        blots = np.random.default_rng(seed).integers(0, 200, (20, 20, 3), np.uint8)
        return on_white(cv2.resize(blots, (250, 250), interpolation=cv2.INTER_CUBIC), 30)

    assert (ink_layer(photograph(0)) != ink_layer(photograph(1))).mean() > 0.25


def test_a_flag_keeps_all_its_stripes():
    flag = np.array([[GREEN, GOLD, (200, 30, 30)]], np.uint8).repeat(200, 0).repeat(100, 1)
    assert ink_layer(on_white(flag, 30)).mean() > 0.85


def test_a_large_busy_label_gets_twice_the_working_size():
    assert 500 < len(ink_of(on_white(label(700), 30)).mask) < 530
    assert len(ink_of(painted(key(900), GREEN, (255, 255, 255))).mask) < 300

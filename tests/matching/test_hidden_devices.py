"""A device that touches a stroke, lies under words or sits in a label is a part of its own."""

import figures
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from hovw_core import describe


def sheet_with(picture, size, place):
    sheet = Image.new("L", size, 255)
    sheet.paste(picture, place)
    return sheet, ImageDraw.Draw(sheet)


def touching_ring(picture):
    sheet, draw = sheet_with(picture, (260, 260), (30, 30))
    draw.ellipse((12, 12, 248, 248), outline=0, width=16)
    return sheet


def touching_frame(picture):
    sheet, draw = sheet_with(picture, (260, 260), (30, 30))
    draw.rectangle((30, 20, 220, 222), outline=0, width=11)
    return sheet


def reversed_ring(picture):
    card = ImageOps.expand(ImageOps.invert(touching_ring(picture)), 20, 0)
    return ImageOps.expand(card, 40, 255)


def underlined(picture):
    sheet, draw = sheet_with(picture, (720, 230), (0, 0))
    draw.text((215, 172), "Northern", 0, ImageFont.load_default(95), anchor="ls")
    draw.rectangle((35, 181, 660, 192), 0)
    return sheet


def crossed_by_words(picture):
    sheet, draw = sheet_with(picture, (400, 200), (100, 0))
    font = ImageFont.load_default(40)
    draw.text((200, 100), "NORTHERN", 0, font, anchor="mm", stroke_width=5, stroke_fill=255)
    return sheet


def in_label(picture):
    sheet, draw = sheet_with(picture.resize((130, 130)), (600, 700), (380, 250))
    draw.rectangle((10, 10, 590, 690), outline=0, width=5)
    draw.rectangle((40, 40, 560, 170), 0)
    draw.rectangle((40, 560, 560, 660), 0)
    draw.text((50, 270), "Tonic", 0, ImageFont.load_default(90))
    for top in (430, 480):
        draw.text((50, top), "made with pure spring water", 0, ImageFont.load_default(36))
    return sheet


@pytest.mark.parametrize("name", ["flag", "boot"])
@pytest.mark.parametrize(
    "dress", [touching_ring, touching_frame, reversed_ring, underlined, crossed_by_words, in_label]
)
def test_the_device_is_found_by_its_own_part(figure_index, name, dress):
    best = figure_index.search(dress(figures.FIGURES[name]()), k=1)[0]
    assert best["id"] == name
    assert best["match"]["query_part"] != "whole"
    assert best["scores"]["grid"] < (0.25 if dress is crossed_by_words else 0.15)
    assert best["match"]["reversed"] == (dress is reversed_ring)


def test_a_frame_that_touches_nothing_is_not_peeled():
    assert "unframed" not in describe(figures.in_ring(figures.boot()), "shapes")["layer_shapes"]


def test_the_halves_of_a_device_are_joined_through_the_words():
    layers = describe(crossed_by_words(figures.boot()), "shapes")["layer_shapes"]
    assert [shape["hole"] for shape in layers["mended"]] == [False, True]

import pytest
from PIL import Image, ImageDraw

from hovw_core import BadRecordError, Index, describe

RED, BLUE, GREEN = "#d01020", "#1030c0", "#10a040"


def bars(*colours, ground="white"):
    picture = Image.new("RGB", (300, 300), ground)
    for number, colour in enumerate(colours):
        ImageDraw.Draw(picture).rectangle((20 + 70 * number, 20, 70 + 70 * number, 280), colour)
    return picture


def disc(colour):
    picture = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(picture).ellipse((20, 20, 280, 280), colour)
    return picture


def test_the_palette_has_the_inks_and_their_shares():
    palette = describe(bars(RED, RED, RED, BLUE), "binarize")["palette"]
    assert palette == [[RED, pytest.approx(0.75, abs=0.03)], [BLUE, pytest.approx(0.25, abs=0.03)]]
    assert describe(disc("black").convert("L"), "binarize")["palette"] == [["#000000", 1]]
    reversed_out = describe(bars("white", "white", ground=GREEN), "binarize")["palette"]
    red, green, blue = bytes.fromhex(reversed_out[1][0][1:])
    assert reversed_out[0][0] == "#ffffff" and green > 2 * max(red, blue)


def test_colour_ranks_only_when_asked(tmp_path):
    pictures = {"red disc": disc("#c81828"), "blue bars": bars(BLUE, BLUE), "both": bars(RED, BLUE)}
    records = [describe(picture) | {"id": name} for name, picture in pictures.items()]
    with Index.build(tmp_path / "index", records) as index:
        by_colour = index.search(bars(RED, RED), channel="colour")
        assert [hit["id"] for hit in by_colour] == ["red disc", "both", "blue bars"]
        usual = index.search(bars(RED, RED))
        assert usual[-1]["id"] == "red disc" and "colour" not in usual[0]["scores"]
        with pytest.raises(BadRecordError, match="palette"):
            index.add(records[0] | {"palette": ["red"]})

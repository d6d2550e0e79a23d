import json

import numpy as np
import pytest
from PIL import Image, ImageDraw
from typeset import page, png, record_of, star, write, write_round

from hovw_core.lettering import network, reading
from hovw_core.lettering.alphabet import BLANK, CLASSES, FRAME, STRIP_HEIGHT
from hovw_core.lettering.decoding import decode


def texts(picture):
    return [line["text"] for line in record_of(picture)["lettering"]]


@pytest.mark.parametrize("text", ["SANAFOR", "sanafor", "Kestrel Bay", "ZUMO 365", "BMX"])
def test_a_line_is_read_in_any_case(text):
    assert texts(write(page(), text)) == [text.upper()]


def test_letters_that_touch_are_read():
    picture = write(page(), "HARMONY", bold=1)
    ImageDraw.Draw(picture).line((140, 347, 500, 347), "black", 5)
    record = record_of(picture)
    assert sum(shape["parent"] < 0 for shape in record["shapes"]) == 1
    assert [line["text"] for line in record["lettering"]] == ["HARMONY"]


@pytest.mark.parametrize(("badge", "ink"), [("black", "white"), ("#fc0", "#227"), ("#d22", "#fe8")])
def test_letters_on_a_badge_are_read(badge, ink):
    picture = page()
    ImageDraw.Draw(picture).ellipse((60, 170, 580, 470), badge)
    assert texts(write(picture, "VERDANO", fill=ink, bold=1)) == ["VERDANO"]


@pytest.mark.parametrize("angle", [12, -30, 90, -90])
def test_a_turned_line_is_read(angle):
    picture = write(page(), "MARENGO").rotate(angle, Image.Resampling.BICUBIC, fillcolor="white")
    [line] = record_of(picture)["lettering"]
    assert (line["text"], len(line["outline"])) == ("MARENGO", 8)


def test_a_curved_line_is_read():
    [text] = texts(write_round(star(page()), "NORTHERN BAKERS"))
    assert text.replace(" ", "") == "NORTHERNBAKERS"


def test_lines_come_largest_first_with_their_places():
    picture = write(write(star(page(), y=150), "fresh bread", y=300, size=44), "TAVERNA", y=390)
    record = record_of(picture)
    name, slogan = record["lettering"]
    assert (name["text"], slogan["text"]) == ("TAVERNA", "FRESH BREAD")
    assert name["height"] > slogan["height"]
    assert name["confidence"] > 0.8
    width, height = record["canvas"]
    assert name["box"][1] > slogan["box"][3] > height / 2
    assert name["box"][2] - name["box"][0] > 0.9 * width


def test_another_script_gives_shapes_and_no_text():
    picture = page()
    draw = ImageDraw.Draw(picture)
    upright, level = (
        lambda x, y, to: draw.line((x, 280 + y, x, 280 + to), "black", 7),
        lambda y, x, to: draw.line((x - 3, 280 + y, to + 3, 280 + y), "black", 7),
    )
    # Three Chinese characters: a field, a king, and a cart.
    for at in (0, 38, 76):
        upright(160 + at, 4, 80)
        level(4 + at, 160, 236)
        level(4 + at, 268, 344)
    upright(306, 4, 80)
    upright(414, -4, 88)
    for y, inset in ((8, 0), (24, 10), (40, 10), (56, 10), (72, 0)):
        level(y, 376 + inset, 452 - inset)
    upright(386, 24, 56)
    upright(442, 24, 56)
    [line] = record_of(picture)["lettering"]
    assert line["text"] == ""
    assert len(line["glyphs"]) == 3
    assert set(line["glyphs"]) <= set(CLASSES) - set(map(chr, range(128)))


def test_devices_have_no_lettering():
    assert texts(star(star(star(page(), 120), 320), 520)) == []


def test_a_plain_device_never_reaches_the_network(monkeypatch):
    monkeypatch.setattr(reading, "probabilities", None)
    picture = page()
    for x in range(100, 500, 90):
        ImageDraw.Draw(picture).rectangle((x, 200, x + 60, 300), "black")
    assert texts(picture) == texts(star(page())) == texts(write(page(), "R", size=300)) == []


def test_doubts_are_kept():
    odds = np.zeros((5, len(CLASSES)), np.float32)
    for frame, chances in enumerate([{"N": 1}, {"": 1}, {"O": 0.6, "0": 0.3, "": 0.1}, {"": 1}]):
        for character, chance in chances.items():
            odds[frame, CLASSES.index(character)] = chance
    odds[4, [BLANK, CLASSES.index("I")]] = 0.55, 0.45
    assert [(CLASSES[each.label], each.doubts()) for each in decode(odds)] == [
        ("N", None),
        ("O", {"O": 0.6, "0": 0.3, "": 0.1}),
        ("I", {"": 0.55, "I": 0.45}),
    ]


def test_the_network_is_its_convolutions():
    strip = np.random.default_rng(0).integers(0, 256, (STRIP_HEIGHT, 6 * FRAME), np.uint8)
    x = strip.T[:, :, None] / 255
    for layer, (weights, bias) in zip(network.LAYERS, network.weights(), strict=True):
        (top, left), (down, along) = layer.padding, layer.stride
        padded = np.pad(x, ((left, left), (top, top), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (*layer.size[::-1], x.shape[2]))
        y = windows[::along, ::down].reshape(-1, len(weights)) @ weights + bias
        y = y.reshape(len(windows[::along]), -1, layer.outputs) + (x if layer.residual else 0)
        x = np.maximum(y, 0)
    expected = np.exp(y[:, 0]) / np.exp(y[:, 0]).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(network.probabilities(strip), expected, atol=1e-4)


def test_the_pipe_gives_the_same_with_and_without_the_stage(invoke, tmp_path):
    (tmp_path / "a.png").write_bytes(png(write(star(page(), y=180), "ORSINO", fill="teal")))
    (tmp_path / "b.png").write_bytes(png(star(page())))
    layers = invoke("hovw-binarize", tmp_path).stdout_bytes
    read = invoke("hovw-lettering", input=layers).stdout_bytes
    records = [json.loads(line) for line in read.splitlines()]
    assert [[line["text"] for line in each["lettering"]] for each in records] == [["ORSINO"], []]
    assert records[0]["stage"] == "binarize"
    shapes = invoke("hovw-shapes", input=read).stdout_bytes
    assert shapes == invoke("hovw-shapes", input=layers).stdout_bytes
    assert "output of hovw-binarize" in invoke("hovw-lettering", input=shapes, status=1).stderr

import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sketches import (
    KEY_COUNTS,
    counts,
    ink_of,
    key,
    on_transparency,
    overlap,
    painted,
    pdf_of,
    saved,
)

from hovw_core.errors import BadImageError
from hovw_core.imaging.decode import decode
from hovw_core.imaging.display import display_picture
from hovw_core.imaging.plain_png import plain_png
from hovw_core.inputs.formats import sniff

KEY = key()
GREY = Image.fromarray(KEY)
BILEVEL = Image.fromarray(KEY > 127)
BLANK = Image.new("L", KEY.shape, 255)
BLACK, WHITE, BLUE = (0, 0, 0), (255, 255, 255), (20, 60, 160)


def png(width, height, depth, colour_type, *chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in [(b"IHDR", header), *chunks, (b"IEND", b"")]
    )


def on_card():
    card = np.dstack([painted(KEY, BLACK, WHITE), np.full_like(KEY, 255)])
    return np.pad(card, ((30, 30), (30, 30), (0, 0)))


def with_transparent_index():
    indexed = Image.fromarray((KEY < 128).view(np.uint8)).convert("P")
    indexed.putpalette([255, 255, 255, 255, 255, 255])
    return saved(indexed, "GIF", transparency=0, optimize=False)


WAYS = {
    **{
        kind: lambda kind=kind: saved(GREY.convert("RGB"), kind)
        for kind in ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP", "AVIF", "PPM", "PDF")
    },
    "ICO": lambda: saved(on_transparency(KEY, BLUE), "ICO", sizes=[(16, 16), (256, 256)]),
    "PBM": lambda: saved(BILEVEL, "PPM"),
    "fax TIFF": lambda: saved(BILEVEL, "TIFF", compression="group4"),
    "CMYK JPEG": lambda: saved(GREY.convert("CMYK"), "JPEG"),
    "Lab TIFF": lambda: saved(GREY.convert("RGB").convert("LAB"), "TIFF"),
    "16-bit grey": lambda: saved(KEY.astype(np.uint16) * 257),
    "12 of 16 bits": lambda: saved(KEY.astype(np.uint16) * 16, "TIFF"),
    "16-bit colour": lambda: cv2.imencode(".png", np.dstack([KEY] * 3) * np.uint16(257))[1].data,
    "floating point": lambda: saved(KEY.astype(np.float32) / 255, "TIFF"),
    "black on transparency": lambda: saved(on_transparency(KEY, BLACK)),
    "white on transparency": lambda: saved(on_transparency(KEY, WHITE)),
    "faint on transparency": lambda: saved(on_transparency(KEY // 4 + 192, BLACK)),
    "grey and alpha": lambda: saved(Image.fromarray(on_transparency(KEY, WHITE)).convert("LA")),
    "white card on transparency": lambda: saved(on_card()),
    "transparent palette index": with_transparent_index,
    "colour key": lambda: saved(
        painted((KEY > 127) * 255, BLUE, (255, 0, 255)), transparency=(255, 0, 255)
    ),
    "16-bit grey key": lambda: saved((KEY < 128) * np.uint16(65535), transparency=0),
    "fade in and out": lambda: saved(BLANK, "GIF", save_all=True, append_images=[GREY, BLANK]),
    "animated WebP": lambda: saved(BLANK, "WEBP", save_all=True, append_images=[GREY]),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_mark(way):
    mask = ink_of(bytes(WAYS[way]())).mask
    assert counts(mask) == KEY_COUNTS
    assert overlap(mask, KEY) > 0.9


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_applied_once(kind, orientation):
    upright = key(96)[:80]
    stored = {
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.T,
        6: np.rot90(upright),
        7: upright[::-1, ::-1].T,
        8: np.rot90(upright, -1),
    }[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = decode(saved(stored, kind, exif=exif.tobytes()))
    assert picture.size == (96, 80)
    assert np.abs(np.atleast_3d(picture.pixels)[..., 0] - upright.astype(int)).mean() < 4


@pytest.mark.parametrize("other", [BLACK, (200, 30, 30), (128, 128, 128)])
def test_white_and_coloured_pieces_on_transparency_both_show(other):
    picture = on_transparency(KEY, WHITE)
    picture[240:, :, :3] = other
    assert counts(ink_of(picture).mask) == KEY_COUNTS


def test_the_chosen_frame_is_noted():
    assert decode(WAYS["fade in and out"]()).notes == ("frame 2 of 3 was read, as the fullest",)


def test_a_dark_pdf_page_is_background():
    data = saved(255 - KEY[:377], "PDF")
    assert overlap(ink_of(data).mask, KEY) > 0.9


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html><body><svg></svg>", "HTML page"),
        (b"name,class\n", "not an image"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC file is damaged"),
        (png(40000, 40000, 8, 0, (b"IDAT", b"")), "too large: 40000 x 40000"),
        (png(1, 70000, 8, 0, (b"IDAT", b"")), "too large"),
        (b"%PDF-1.4 nothing", "PDF file is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(data, cause):
    with pytest.raises(BadImageError, match=cause):
        decode(data)


@pytest.mark.parametrize("way", ["PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP", "AVIF", "PPM", "PDF"])
def test_a_truncated_file_is_never_half_read(way):
    data = WAYS[way]()
    with pytest.raises(BadImageError, match="truncated"):
        decode(data[: len(data) * 2 // 3])


def test_damaged_fax_rows_are_noted_and_nothing_is_printed(capfd):
    data = bytearray(WAYS["fax TIFF"]())
    data[100:104] = b"\x00\x80\x00\x80"
    assert decode(bytes(data)).notes == ("some rows of the TIFF file are damaged",)
    assert capfd.readouterr().err == ""


@given(st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "WEBP"]), st.integers(0, 150), st.binary())
def test_a_corrupt_file_gives_a_picture_or_a_clear_error(kind, place, junk):
    data = saved(key(48), kind)
    try:
        picture = decode(data[:place] + junk + data[place + len(junk) :])
    except BadImageError as error:
        assert str(error)
    else:
        assert picture.pixels.dtype == np.uint8


@pytest.mark.parametrize("text", [b"BM is a car maker, " * 3, b"P1 is a name", b"<?xml?><svgs/>"])
def test_text_that_starts_like_a_picture_is_none(text):
    assert sniff(text) is None


def test_the_picture_for_display_is_opaque_and_bounded():
    pixels, size = display_picture(WAYS["white on transparency"](), longest=100)
    assert (pixels.shape, size) == ((100, 100, 3), (400, 400))
    assert pixels[0, 0].max() == 0
    assert pixels.max() == 255


def test_a_white_drawing_in_a_pdf_shows():
    ink = ink_of(pdf_of(b"1 G 8 w 20 20 60 30 re S"))
    assert (counts(ink.mask), ink.light) == ((1, 1), True)


@pytest.mark.parametrize("shape", [(40, 30), (300, 200, 3)])
def test_the_short_cut_for_plain_png_reads_the_same_pixels(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    data = saved(pixels)
    assert (plain_png(data).pixels == pixels).all()
    assert plain_png(data[:-200]) is None
    assert plain_png(saved(pixels, dpi=(204, 98))) is None

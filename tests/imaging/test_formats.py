"""Files that viewers open, and the formats that must fail by name."""

import gzip
import io
import shutil
import struct
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from psd_tools import PSDImage
from sketches import KEY_COUNTS, counts, ink_of, key, on_transparency, overlap, pdf_of, saved

from hovw_core import limits
from hovw_core.errors import BadImageError
from hovw_core.imaging.decode import decode, decode_pages
from hovw_core.report.figures import figure_of

KEY = key()
INK, NONE = 255 - KEY, np.zeros_like(KEY)
SAMPLES = Path(__file__).parent / "samples"


def with_text(name, text):
    info = PngImagePlugin.PngInfo()
    info.add_itxt(name, text, zip=len(text) > 100)
    return saved(KEY, pnginfo=info)


def tiff(*samples, dtype=np.uint8, planarconfig="contig", **options):
    top = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    levels = np.stack(samples, axis=0 if planarconfig == "separate" else 2) / 255 * top
    stream = io.BytesIO()
    tifffile.imwrite(stream, levels.astype(dtype), planarconfig=planarconfig, **options)
    return stream.getvalue()


def cmyk_with_alpha(**options):
    black = NONE, NONE, NONE, ~NONE
    return tiff(*black, INK, photometric="separated", extrasamples=[2], **options)


def grey_with_alpha(level=NONE, meaning=2, **options):
    options = {"dtype": np.uint16, "photometric": "minisblack"} | options
    return tiff(level, INK, extrasamples=[meaning], **options)


def psd(image):
    stream = io.BytesIO()
    PSDImage.frompil(image).save(stream)
    return stream.getvalue()


WAYS = {
    "large XMP": lambda: with_text("XML:com.adobe.xmp", "<rdf:li/>" * 300_000),
    "large profile": lambda: saved(KEY, icc_profile=bytes(2**21)),
    "bad checksum": lambda: with_text("Comment", "drawn").replace(b"drawn", b"Drawn"),
    "PNG without an end": lambda: saved(KEY)[:-12],
    "GIF without an end": lambda: saved(KEY, "GIF")[:-1],
    "JPEG without an end": lambda: saved(KEY, "JPEG")[:-2],
    "progressive, without an end": lambda: saved(KEY, "JPEG", progressive=True)[:-2],
    "restarts, without an end": lambda: saved(KEY, "JPEG", restart_marker_rows=1)[:-2],
    "CMYK and alpha": cmyk_with_alpha,
    "CMYK and alpha, predicted": lambda: cmyk_with_alpha(compression="zlib", predictor=True),
    "CMYK and alpha, planes": lambda: cmyk_with_alpha(planarconfig="separate", rowsperstrip=64),
    "CMYK and alpha, 16 bits": lambda: cmyk_with_alpha(dtype=np.uint16, bigtiff=True),
    "grey and alpha": grey_with_alpha,
    "white, premultiplied": lambda: grey_with_alpha(INK, meaning=1),
    "grey and a spare channel": lambda: grey_with_alpha(KEY, meaning=0),
    "grey and alpha, tiles": lambda: grey_with_alpha(
        byteorder=">", tile=(96, 96), compression="zlib", predictor=True
    ),
    "16-bit planes": lambda: tiff(
        KEY, KEY, KEY, dtype=np.uint16, planarconfig="separate", photometric="rgb"
    ),
    "floating-point colour": lambda: tiff(KEY, KEY, KEY, dtype=np.float32, photometric="rgb"),
    "JPEG 2000": lambda: saved(on_transparency(KEY, (255, 255, 255)), "JPEG2000"),
    "JPEG 2000 codestream": lambda: saved(KEY, "JPEG2000", no_jp2=True),
    "PSD": lambda: psd(Image.fromarray(KEY).convert("RGB")),
    "grey PSD": lambda: psd(Image.fromarray(KEY)),
    "transparent PSD": lambda: psd(Image.fromarray(on_transparency(KEY, (20, 60, 160)))),
}


@pytest.mark.parametrize("way", WAYS)
def test_what_viewers_open_is_read(way, capfd):
    mask = ink_of(WAYS[way]()).mask
    assert counts(mask) == KEY_COUNTS
    assert overlap(mask, KEY) > 0.9
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("share", [0.6, 0.9])
def test_what_has_lost_pixels_is_still_an_error(way, share):
    data = WAYS[way]()
    with pytest.raises(BadImageError, match="truncated"):
        decode(data[: round(len(data) * share)])


def test_a_jpeg_cut_at_a_restart_marker_is_an_error():
    data = saved(KEY, "JPEG", restart_marker_rows=1)
    with pytest.raises(BadImageError, match="truncated"):
        decode(data[: data.index(b"\xff\xd3", len(data) // 2)])


def test_heic():
    data = (SAMPLES / "key.heic").read_bytes()
    clean = np.asarray(Image.open(SAMPLES / "key.png").convert("L"))
    assert overlap(ink_of(data).mask, clean) > 0.95
    with pytest.raises(BadImageError, match="HEIC file is damaged or truncated"):
        decode(data[:3000])


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "JPEG"])
def test_a_fax_is_not_squashed(kind):
    rows = cv2.resize(KEY, (400, 192), interpolation=cv2.INTER_AREA)
    assert decode(saved(rows, kind, dpi=(204, 98))).size == (400, 400)
    exif = Image.Exif()
    exif[0x0112] = 6
    assert decode(saved(rows, kind, dpi=(204, 98), exif=exif)).size == (400, 400)


@pytest.mark.parametrize(("kind", "dpi"), [("TIFF", (300, 1)), ("TIFF", (0, 0)), ("PNG", (96, 72))])
def test_a_meaningless_resolution_is_ignored(kind, dpi):
    assert decode(saved(KEY, kind, dpi=dpi)).size == (400, 400)


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def page_of_text(*lines):
    shown = b"".join(b"(%s) '" % line for line in lines)
    return pdf_of(b"BT /F 9 Tf 12 TL 20 800 Td %s ET" % shown)


EMF = b"\1\0\0\0" + bytes(36) + b" EMF" + bytes(44)
NOTICE = b"Diese Datei wurde ohne PDF-Inhalt gespeichert. Speichern Sie sie erneut."
UNREADABLE = {
    "a.wmf": ("WMF", b"\xd7\xcd\xc6\x9a" + bytes(60)),
    "b": ("WMF", b"\1\0\x09\0\0\3" + bytes(60)),
    "c.emf": ("EMF", EMF),
    "d.bin": ("EMF", gzip.compress(EMF)),
    "e.cdr": ("CDR", b"RIFF\0\0\0\0CDRAvrsn"),
    "f": ("CDR", zipped({"mimetype": "application/x-vnd.corel.zcf.draw.document+zip"})),
    "g.ai": ("only a notice", page_of_text(NOTICE, NOTICE)),
    "h.ai": ("only a notice", page_of_text(b"An Adobe Illustrator File saved without PDF Content")),
}


@pytest.mark.parametrize("given", ["files", "folder", "archive"])
def test_a_drawing_that_cannot_be_read_fails_by_name(invoke, tmp_path, given):
    files = {name: data for name, (_, data) in UNREADABLE.items()}
    if given == "archive":
        files = {"marks.zip": zipped(files)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    inputs = [tmp_path] if given == "folder" else [tmp_path / name for name in files]
    lines = invoke("hovw-binarize", *inputs, status=1).stderr.splitlines()
    for line, (name, (cause, _)) in zip(lines[: len(UNREADABLE)], UNREADABLE.items(), strict=True):
        assert cause in line.partition(f"/{name}: ")[2]


def test_a_word_mark_in_a_pdf_is_no_notice():
    assert decode(page_of_text(b"PDF Illustrator")).pixels.min() < 100


needs_ghostscript = pytest.mark.skipif(not shutil.which("gs"), reason="no Ghostscript")
BOX = b"%%BoundingBox: 900 900 1100 1000\n"
RING = b"8 setlinewidth 1000 950 30 0 360 arc closepath stroke\n"
HEADER = b"%!PS-Adobe-3.0 EPSF-3.0\n"
EPS = HEADER + BOX + RING
WITH_PREVIEW = b"\xc5\xd0\xd3\xc6" + struct.pack("<6IH", 30, len(EPS), 0, 0, 0, 0, 65535) + EPS


@needs_ghostscript
@pytest.mark.parametrize(
    "data",
    [
        EPS,
        EPS + b"showpage\n%%EOF\n",
        WITH_PREVIEW,
        HEADER + BOX + b"1 setgray " + RING,
        HEADER + b"%%BoundingBox: (atend)\n%%EndComments\n" + RING + b"%%Trailer\n" + BOX,
        b"%!PS-Adobe-3.0\n%%Creator: Adobe Illustrator(R) 8.0\n" + BOX + RING,
    ],
    ids=["bare", "shown", "DOS header", "white", "box at the end", "old Illustrator"],
)
def test_eps(data):
    [picture] = decode_pages(data)
    assert picture.size == (2047, 1023)
    assert counts(ink_of(data).mask) == (1, 1)


@needs_ghostscript
def test_eps_that_fails_or_never_ends(monkeypatch):
    with pytest.raises(BadImageError, match="EPS file is damaged"):
        decode(EPS + b"1 2 linet")
    monkeypatch.setattr(limits, "MAX_POSTSCRIPT_SECONDS", 0.5)
    with pytest.raises(BadImageError, match="within the limit"):
        decode(EPS + b"{} loop")


@needs_ghostscript
def test_eps_reads_no_other_file(tmp_path):
    other = tmp_path / "ring.ps"
    other.write_bytes(RING)
    with pytest.raises(BadImageError, match="Ghostscript cannot draw it"):
        decode(HEADER + BOX + b"(%s) run" % bytes(other))


def test_eps_without_ghostscript_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadImageError, match="need Ghostscript"):
        decode(EPS)


def test_uploaded_eps_is_never_run():
    from hovw_core.pipeline import Settings, advance
    from hovw_core.web.uploads import previews, upload

    for attempt in (
        lambda: advance(upload(EPS, "a.eps"), "shapes", Settings()),
        lambda: previews(upload(EPS, "a.eps"), None),
        lambda: figure_of(EPS, 100),  # as the thumbnail in hits that are sent for export
    ):
        with pytest.raises(BadImageError, match="never run"):
            attempt()

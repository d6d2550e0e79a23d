"""Marks drawn for the imaging tests, and ways to save and read them."""

import io

import cv2
import numpy as np
from PIL import Image

from hovw_core.imaging.decode import decode
from hovw_core.imaging.ink import find_ink
from hovw_core.imaging.params import BinarizeParams
from hovw_core.shapes.borders import trace

KEY_COUNTS = (3, 2)


def key(side=400):
    """Black on white, with no symmetry: a bold key, a dot, and a hairline box."""
    canvas = np.full((1600, 1600), 255, np.uint8)
    cv2.circle(canvas, (500, 500), 320, 0, -1)
    cv2.rectangle(canvas, (700, 420), (1420, 580), 0, -1)
    cv2.rectangle(canvas, (1260, 580), (1420, 800), 0, -1)
    cv2.circle(canvas, (500, 500), 130, 255, -1)
    cv2.circle(canvas, (1250, 1200), 110, 0, -1)
    cv2.polylines(canvas, [np.array([(220, 1000), (900, 1060), (860, 1400), (260, 1340)])], 1, 0, 6)
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)


def painted(grey, ink, ground):
    cover = 1 - grey[..., None] / 255
    return (cover * ink + (1 - cover) * ground).round().astype(np.uint8)


def on_transparency(grey, ink):
    return np.dstack([painted(grey, ink, ink), 255 - grey])


def saved(picture, kind="PNG", **options):
    if isinstance(picture, np.ndarray):
        exact = picture.dtype in (np.uint16, np.float32)
        picture = Image.fromarray(picture if exact else picture.clip(0, 255).astype(np.uint8))
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def pdf_of(drawing):
    """One A4 page, with Helvetica as /F."""
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%%%EOF"
    ) % (len(drawing), drawing)


def ink_of(data, **params):
    data = data if isinstance(data, bytes) else saved(data)
    return find_ink(decode(data), BinarizeParams(**params))


def counts(mask):
    """Objects and holes."""
    holes = [shape["hole"] for shape in trace(mask, 0.0003, 10_000)[0]]
    return holes.count(False), holes.count(True)


def overlap(mask, grey):
    """Intersection over union with the dark part of `grey`, once both fill the same square."""

    def fitted(ink):
        x, y, width, height = cv2.boundingRect(ink)
        box = ink[y : y + height, x : x + width] * 255
        return cv2.resize(box, (64, 64), interpolation=cv2.INTER_AREA) > 127

    found, wanted = fitted(mask), fitted((grey < 128).view(np.uint8))
    return (found & wanted).sum() / (found | wanted).sum()

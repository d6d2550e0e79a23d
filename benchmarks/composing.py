"""The marks of a made-up register: names, lettered pictures and devices, from real drawings.

Mark n depends on n alone, so a build can stop and go on, and any run of marks has the same mix.
Pictures are made as masks, and so skip decoding and binarizing.
"""

import hashlib
import random
import textwrap
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

import cv2
import numpy as np
from icons import brand_names, logo_free_icons, non_brand_collections
from particulars import Particulars
from PIL import Image, ImageDraw, ImageFont
from wording.recombining import Recombiner

from hovw_core.imaging.display import thumbnail
from hovw_core.presets import DEFAULT
from hovw_core.records.runs import encode_layer
from hovw_core.runtime.atomic import atomic_write

SIDE = 96
PER_SET = 4000  # the largest sets are mostly weights and styles of the same drawings
KINDS = {"name": 0.55, "device and name": 0.24, "lettering": 0.13, "device": 0.08}
LAYOUTS = {"alone": 5, "beside": 1, "stacked": 1, "ring": 1, "badge": 1, "box": 1}
FONT_SIZES = (22, 28, 36)
LONGEST_LINE = 16  # letters


def render(package: Path, count: int, cache: Path) -> None:
    """Save up to `count` drawings, none a logo, and no two alike pixel for pixel."""
    chance, brands = random.Random(0), brand_names(package)
    sets = (logo_free_icons(package, name, brands) for name in non_brand_collections(package))
    samples = [chance.sample(icons, min(len(icons), PER_SET)) for icons in sets]
    in_turn = filter(None, chain.from_iterable(zip_longest(*samples)))
    masks = list(islice(_distinct_masks(in_turn), count))
    bits = np.concatenate([np.packbits(mask) for mask in masks])
    with atomic_write(cache) as stream:
        np.savez(stream, shapes=[mask.shape for mask in masks], bits=bits)


def _ink(picture: Image.Image) -> np.ndarray:
    mask = (np.asarray(picture.convert("L")) < 160).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    return mask[y : y + height, x : x + width]


def _distinct_masks(icons) -> Iterator[np.ndarray]:
    seen = set()
    for icon in icons:
        try:
            mask = _ink(icon.render(SIDE))
        except ValueError:  # an SVG that the renderer refuses
            continue
        digest = hashlib.sha1(repr(mask.shape).encode() + mask.tobytes()).digest()
        if min(mask.shape) >= SIDE // 6 and mask.sum() > 200 and digest not in seen:
            seen.add(digest)
            yield mask


class Composer:
    def __init__(self, cache: Path, fonts: Path, real_names: list[str]) -> None:
        with np.load(cache) as saved:
            self.bits, shapes = saved["bits"], saved["shapes"]
        self.shapes = shapes.tolist()
        self.starts = [0, *np.cumsum((shapes.prod(axis=1) + 7) // 8).tolist()]
        self.names = Recombiner(real_names)
        self.particulars = Particulars(self.names)
        families = "DejaVu[Ss]*.ttf", "Liberation*.ttf", "[CNPU]*.otf"  # the last are URW's
        faces = sorted(path for family in families for path in fonts.rglob(family))
        self.fonts = [
            ImageFont.truetype(face, size, layout_engine=ImageFont.Layout.BASIC)
            for face in faces
            for size in FONT_SIZES
        ]

    def record(self, number: int, with_picture: bool = False) -> dict:
        """A mark without a picture, or a record of the binarize stage."""
        chance = random.Random(number)
        (kind,) = chance.choices([*KINDS], KINDS.values())
        record = {"id": f"mark-{number}", "meta": self.particulars.meta(chance)}
        if kind != "device":
            record["meta"]["wording"] = name = self.names.name(chance)
        if kind == "name":
            return record
        if kind == "device":
            mask = self._device(chance)
        elif not (mask := self._lettering(name, chance)).any():  # the font has none of it
            return record
        elif kind == "device and name":
            mask = _joined(self._device(chance), mask, chance.random() < 0.6, chance)
        mask = cv2.copyMakeBorder(mask, 3, 3, 3, 3, cv2.BORDER_CONSTANT)
        size = [mask.shape[1], mask.shape[0]]
        colour = "000000" if chance.random() < 0.5 else chance.randbytes(3).hex()
        head = {"hovw": 1, "stage": "binarize", "preset": "default", "palette": [[f"#{colour}", 1]]}
        shown = {"size": size, "crop": [0, 0, *size], "layers": [encode_layer("ink", mask)]}
        if with_picture:
            pixels = cv2.cvtColor(255 - 255 * mask, cv2.COLOR_GRAY2RGB)
            shown["thumbnail"] = thumbnail(pixels, DEFAULT.thumbnail_side)
        return record | head | shown

    def _drawing(self, chance: random.Random) -> np.ndarray:
        number = chance.randrange(len(self.shapes))
        height, width = self.shapes[number]
        bits = self.bits[self.starts[number] : self.starts[number + 1]]
        return np.unpackbits(bits, count=height * width).reshape(height, width)

    def _device(self, chance: random.Random) -> np.ndarray:
        (layout,), mask = chance.choices([*LAYOUTS], LAYOUTS.values()), self._drawing(chance)
        if layout in ("beside", "stacked"):
            return _joined(mask, self._drawing(chance), layout == "stacked", chance)
        return mask if layout == "alone" else _framed(mask, layout, chance)

    def _lettering(self, name: str, chance: random.Random) -> np.ndarray:
        lines = textwrap.wrap(chance.choice([str, str.upper, str.title])(name), LONGEST_LINE)[:3]
        font, width = chance.choice(self.fonts), max(map(len, lines))
        picture = Image.new("L", (font.size * (width + 2), font.size * (2 * len(lines) + 1)), 255)
        draw = ImageDraw.Draw(picture)
        for number, line in enumerate(lines):
            draw.text((picture.width // 2, font.size * (1.5 + 1.2 * number)), line, 0, font, "ms")
        return _ink(picture)


def _joined(first: np.ndarray, second: np.ndarray, below: bool, chance: random.Random):
    if below:
        return _joined(first.T, second.T, False, chance).T.copy()
    height, gap = max(len(first), len(second)), chance.randint(4, 20)
    mask = np.zeros((height, first.shape[1] + gap + second.shape[1]), np.uint8)
    for piece, left in ((first, 0), (second, first.shape[1] + gap)):
        top = (height - len(piece)) // 2
        mask[top : top + len(piece), left : left + piece.shape[1]] = piece
    return mask


def _framed(device: np.ndarray, frame: str, chance: random.Random) -> np.ndarray:
    """In a ring or a box, or reversed out of a disc or a square."""
    height, width = device.shape
    line = chance.randint(3, 9)
    round_frame = frame == "ring" or (frame == "badge" and chance.random() < 0.6)
    reach = np.hypot(height, width) if round_frame else max(height, width)
    radius = int(reach / 2) + line + chance.randint(3, 10)
    mask = np.zeros((2 * radius + 1, 2 * radius + 1), np.uint8)
    for inset, value in ((0, 1),) if frame == "badge" else ((0, 1), (line, 0)):
        if round_frame:
            cv2.circle(mask, (radius, radius), radius - inset, value, -1)
        else:
            mask[inset : len(mask) - inset, inset : len(mask) - inset] = value
    top, left = radius - height // 2, radius - width // 2
    mask[top : top + height, left : left + width] ^= device
    return mask

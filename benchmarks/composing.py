"""As many distinct marks as a register has, composed from real drawings.

Mark n shows drawing n mod D in a layout that changes with each round through the D drawings, so
no two of the first 10 D marks share both, and any run of marks has the same mix of layouts.
"""

import hashlib
import random
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

import cv2
import numpy as np
from drawings import lettering
from icons import non_brand_collections, non_brand_icons
from PIL import Image

from hovw_core.records.runs import encode_layer

SIDE = 96
PER_SET = 1800  # the largest sets are mostly weights and styles of the same drawings
WORDS = 5000
LAYOUTS = (
    *("alone", "beside", "stacked", "ring", "badge", "box"),
    *("words beside", "words below", "ring and words", "badge and words"),
)


def render(package: Path, fonts: Path, count: int, cache: Path) -> None:
    """Save `count` drawings, no two alike pixel for pixel, and made-up words."""
    chance = random.Random(0)
    by_set = {}
    for icon in non_brand_icons(package, non_brand_collections(package)):
        by_set.setdefault(icon.collection, []).append(icon)
    samples = [chance.sample(icons, min(len(icons), PER_SET)) for icons in by_set.values()]
    in_turn = filter(None, chain.from_iterable(zip_longest(*samples)))
    drawings = list(islice(_distinct_masks(in_turn), count))
    if len(drawings) < count:
        raise ValueError(f"the package has only {len(drawings):,} distinct drawings")
    chance.shuffle(drawings)
    faces = sorted([*fonts.rglob("DejaVu[Ss]*.ttf"), *fonts.rglob("Liberation*.ttf")])
    words = []
    for _ in range(WORDS):
        picture = lettering(chance, faces)
        picture.thumbnail((2 * SIDE, SIDE // 2))
        words.append(_ink(picture))
    masks = drawings + words
    np.savez(
        cache,
        drawings=count,
        shapes=[mask.shape for mask in masks],
        bits=np.concatenate([np.packbits(mask) for mask in masks]),
    )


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
    def __init__(self, cache: Path) -> None:
        with np.load(cache) as saved:
            self.drawings, self.bits, shapes = (
                int(saved["drawings"]),
                saved["bits"],
                saved["shapes"],
            )
        self.shapes = shapes.tolist()
        self.starts = [0, *np.cumsum((shapes.prod(axis=1) + 7) // 8).tolist()]

    def piece(self, number: int) -> np.ndarray:
        height, width = self.shapes[number]
        bits = self.bits[self.starts[number] : self.starts[number + 1]]
        return np.unpackbits(bits, count=height * width).reshape(height, width)

    def mask(self, number: int, chance: random.Random) -> np.ndarray:
        turn, drawing = divmod(number, self.drawings)
        if turn >= len(LAYOUTS):
            raise ValueError("too few drawings for so many marks")
        layout = LAYOUTS[(turn + drawing) % len(LAYOUTS)]
        mask = self.piece(drawing)
        if layout.startswith(("ring", "badge", "box")):
            mask = _framed(mask, layout.split()[0], chance)
        if layout in ("beside", "stacked"):
            other = self.piece(chance.randrange(self.drawings))
            mask = _joined(mask, other, layout == "stacked", chance)
        elif "words" in layout:
            word = self.piece(self.drawings + chance.randrange(WORDS))
            mask = _joined(mask, word, layout in ("words below", "ring and words"), chance)
        return cv2.copyMakeBorder(mask, 3, 3, 3, 3, cv2.BORDER_CONSTANT)

    def record(self, number: int) -> dict:
        """A binarize-stage record, with made-up metadata for the filters to work on."""
        chance = random.Random(number)
        mask = self.mask(number, chance)
        size = [mask.shape[1], mask.shape[0]]
        meta = {
            "class": min(45, 1 + int(chance.expovariate(0.12))),
            "status": chance.choice(("live", "dead")),
            "filed": f"{chance.randint(1980, 2025)}-{chance.randint(1, 12):02}-"
            f"{chance.randint(1, 28):02}",
        }
        head = {"hovw": 1, "id": f"mark-{number}", "stage": "binarize", "preset": "default"}
        shown = {"size": size, "crop": [0, 0, *size], "layers": [encode_layer("ink", mask)]}
        return head | {"meta": meta} | shown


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

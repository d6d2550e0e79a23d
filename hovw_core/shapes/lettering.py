"""Which shapes are letters, going by where the lines of lettering lie."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..lettering.lines import Line
from ..runtime.jit import kernel
from .layer import Layer
from .mending import MENDED

# A reading counts in so far as its confidence rises from here to there.
_DOUBTED, _BELIEVED = 0.68, 0.82
# A long line is lettering even if it is hard to read.
_SHORT_WORD, _PER_LETTER = 5, 0.02
_MONOGRAM = 0.4  # what two letters count for, which are as much a device as a word
# In line heights: how far letters may stick out of their line, how far off their dots and accents
# lie, and how large those are.
_SLACK, _REACH, _DOT = 0.12, 0.55, 0.5
_LETTER = 0.7  # the share of a letter's edge, at least, that lies in its line
_FRAGMENT = 0.8  # the share of a line under which some of its letters are not the line
# In line heights: the least size of a device, the greatest width of an initial, a space, and the
# gap that sets an initial apart.
_SLIGHT, _WIDEST, _SPACE, _APART = 0.35, 2.4, 0.25, 0.55
_TOWERING = 1.2  # times the height of the rest of its line
_SCALE = 2  # pixels a side in a cell of the map


class Letters(NamedTuple):
    """Of each shape in a layer."""

    share: list[float]  # of its edge that lies in a line
    line: list[int]  # which line that mostly is
    weight: list[float]  # its share, times what that line counts for


class Lettering:
    """The lines that have a place and are believed, as a map."""

    def __init__(self, lines: Sequence[Line], width: int, height: int) -> None:
        lines = [line for line in lines if "box" in line and _weight(line) > 0]
        self._weights = [_weight(line) for line in lines]
        self._lines = lines
        self._letters: dict[str, Letters] = {}
        if not lines:
            return
        # Odd numbers stand for the surroundings of a line, and even ones for the line itself.
        self._map = np.zeros((height // _SCALE + 1, width // _SCALE + 1), np.uint16)
        outlines = [_corners(line, 2 * max(width, height)) for line in lines]
        self.heights = [_thickness(outline) * _SCALE for outline in outlines]
        for offset, margin in ((1, _REACH), (2, _SLACK)):
            for number, (outline, tall) in enumerate(zip(outlines, self.heights, strict=True)):
                value, pen = (2 * number + offset,), 2 + round(2 * margin * tall / _SCALE)
                cv2.fillPoly(self._map, [outline], value)
                cv2.polylines(self._map, [outline], True, value, pen)

    def __bool__(self) -> bool:
        return bool(self._weights)

    def letters(self, layer: Layer) -> Letters:
        if layer.name not in self._letters:
            shares, lines = np.zeros(len(layer.area)), np.zeros(len(layer.area), np.int64)
            _locate(*layer.edges, self._map, np.array(self.heights), shares, lines)
            if layer.name == MENDED:  # what passes through the line there is the device
                shares[shares < _LETTER] = 0
            weights = shares * np.array(self._weights)[lines]
            self._letters[layer.name] = Letters(shares.tolist(), lines.tolist(), weights.tolist())
        return self._letters[layer.name]

    def share(self, layer: Layer, shapes: Sequence[int]) -> float:
        """How much of these shapes' edges is lettering, from 0 to 1."""
        weight, length = self.letters(layer).weight, layer.length
        return sum(weight[s] * length[s] for s in shapes) / sum(length[s] for s in shapes)

    def is_fragment(self, layer: Layer, shapes: Sequence[int]) -> bool:
        """Whether these shapes are letters, and well short of any whole line."""
        letters, length = self.letters(layer), layer.length
        inked = [share * each for share, each in zip(letters.share, length, strict=True)]
        own = sum(inked[s] for s in shapes)
        if own < _LETTER * sum(length[s] for s in shapes):
            return False
        line = letters.line[max(shapes, key=inked.__getitem__)]
        return own < _FRAGMENT * sum(
            e for e, at in zip(inked, letters.line, strict=True) if at == line
        )

    def kind_of_fragment(
        self, layer: Layer, roots: Sequence[int], siblings: Sequence[int], stands_out: bool
    ) -> str | None:
        """What part some letters of a line make: "initial", "group" for a device, or none.

        A device at either end of a word is easily read as one of its letters.
        """
        letters = self.letters(layer)
        line = letters.line[roots[0]]
        others = [
            shape
            for shape in siblings
            if letters.line[shape] == line and letters.share[shape] > _LETTER and shape not in roots
        ]
        if not others:
            return None
        height, (left, top, right, bottom) = self.heights[line], layer.box(roots)
        start, highest, stop, lowest = layer.box(others)
        is_level = "outline" not in self._lines[line]
        towers = is_level and bottom - top > _TOWERING * (lowest - highest)
        if right - left > _WIDEST * height and not towers:
            return None
        if self._lines[line]["text"] and _is_emblem(layer, roots) and not _is_emblem(layer, others):
            return "group"
        if not is_level:
            return "initial"
        gap = start - right if left < start else left - stop
        if gap > (_SPACE if towers else _APART) * height and stands_out:
            return "group"
        return "initial" if left < start or gap > _SPACE * height or towers else None

    def device(self, layer: Layer, siblings: Sequence[int]) -> list[int]:
        """The siblings that are left when the words are taken away, if they make a figure."""
        if not self:
            return []
        letters = self.letters(layer)
        rest = [shape for shape in siblings if letters.weight[shape] < _LETTER]
        if len(rest) in (0, len(siblings)):
            return []
        left, top, right, bottom = layer.box([max(rest, key=layer.area.__getitem__)])
        return rest if min(right - left, bottom - top) > _SLIGHT * max(self.heights) else []


def _is_emblem(layer: Layer, roots: Sequence[int]) -> bool:
    """No Latin letter has three holes, or anything inside a hole."""
    holes = [layer.children[root] for root in roots]
    return any(len(each) > 2 or any(layer.children[hole] for hole in each) for each in holes)


def _weight(line: Line) -> float:
    letters = len(line["text"].replace(" ", "")) or 2 * len(line.get("glyphs", ""))
    confidence = line.get("confidence", 1) + _PER_LETTER * max(0, letters - _SHORT_WORD)
    belief = (confidence - _DOUBTED) / (_BELIEVED - _DOUBTED)
    return float(min(belief, 1) * (1 if letters > 2 else _MONOGRAM if letters == 2 else 0))


def _corners(line: Line, bound: int) -> NDArray[np.int32]:
    left, top, right, bottom = line["box"]
    corners = line.get("outline", (left, top, right, top, right, bottom, left, bottom))
    scaled = [min(max(value, -bound), bound) / _SCALE for value in corners]
    return np.array(scaled).astype(np.int32).reshape(-1, 2)


def _thickness(outline: NDArray[np.int32]) -> float:
    """The shorter side of the rectangle that has this area and this way round."""
    half, area = cv2.arcLength(outline, True) / 2, cv2.contourArea(outline)
    return float(half - max(half * half - 4 * area, 0) ** 0.5) / 2


@kernel
def _locate(
    points: NDArray[np.float32],
    starts: NDArray[np.int64],
    boxes: NDArray[np.float32],
    places: NDArray[np.uint16],
    heights: NDArray[np.float64],
    shares: NDArray[np.float64],
    lines: NDArray[np.int64],
) -> None:
    counts = np.zeros(len(heights), np.int64)
    for shape in range(len(boxes)):
        size = max(boxes[shape, 2] - boxes[shape, 0], boxes[shape, 3] - boxes[shape, 1])
        counts[:] = 0
        for point in range(starts[shape], starts[shape + 1]):
            x, y = int(points[point, 0] / _SCALE), int(points[point, 1] / _SCALE)
            if 0 <= x < places.shape[1] and 0 <= y < places.shape[0] and places[y, x]:
                line = (places[y, x] - 1) // 2
                if places[y, x] % 2 == 0 or size < _DOT * heights[line]:
                    counts[line] += 1
                    shares[shape] += 1 / (starts[shape + 1] - starts[shape])
                    if counts[line] > counts[lines[shape]]:
                        lines[shape] = line

"""Trees with a picture at each node."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from . import layout
from .layout import Panel

Point = tuple[float, float]

_LARGEST, _SMALLEST, _ROOM = 64, 36, 1400
_CAPTION = 16
_EDGE = "#9aa2b5"


class Node(NamedTuple):
    parent: int  # an earlier node, or -1 for the first
    picture: Panel
    caption: str = ""
    colour: str | None = None


class Drawn(NamedTuple):
    panel: Panel
    ends: list[Point]  # the middle of each node's side that faces away from the root


def draw_tree(nodes: Sequence[Node], upside_down: bool = False) -> Drawn:
    """Leaves stand side by side, and each parent over the middle of its children."""
    leaves, depth = [0] * len(nodes), [0] * len(nodes)
    for number in range(len(nodes) - 1, -1, -1):
        leaves[number] = leaves[number] or 1
        if number:
            leaves[nodes[number].parent] += leaves[number]
    free = [0] * len(nodes)  # the first leaf's place, of those not yet given to a child
    middles = [leaves[0] / 2]
    for number, node in enumerate(nodes[1:], 1):
        depth[number], free[number] = depth[node.parent] + 1, free[node.parent]
        free[node.parent] += leaves[number]
        middles.append(free[number] + leaves[number] / 2)

    side = max(_SMALLEST, min(_LARGEST, _ROOM // leaves[0] - 8))
    pitch, tall = side + 8, side + _CAPTION
    level = tall + side // 2
    tops = [(max(depth) - down if upside_down else down) * level for down in depth]
    roots = [(x * pitch, y + tall * upside_down) for x, y in zip(middles, tops, strict=True)]
    ends: list[Point] = [(x, y - tall if upside_down else y + tall) for x, y in roots]
    panel = layout.blank(leaves[0] * pitch, max(depth) * level + tall)
    draw_lines(panel, ((ends[node.parent], roots[n], _EDGE) for n, node in enumerate(nodes) if n))
    for node, (x, _), top in zip(nodes, roots, tops, strict=True):
        tile = layout.fitted(
            node.picture, side, node.colour or layout.LINE, 3 if node.colour else 1
        )
        caption = layout.label(node.caption, 11 if side > 48 else 9, layout.MUTED, pitch)
        panel.paste(tile, (round(x - side / 2), top))
        panel.paste(caption, (round(x - caption.width / 2), top + side + 1))
    return Drawn(panel, ends)


def draw_lines(panel: Panel, lines: Iterable[tuple[Point, Point, str]]) -> None:
    """Smooth lines, which Pillow can only make by drawing large and shrinking."""
    for start, end, colour in lines:
        left, top = (int(min(pair)) - 2 for pair in zip(start, end, strict=True))
        right, bottom = (int(max(pair)) + 3 for pair in zip(start, end, strict=True))
        mask = Image.new("L", (3 * (right - left), 3 * (bottom - top)))
        points = [(3 * (x - left), 3 * (y - top)) for x, y in (start, end)]
        ImageDraw.Draw(mask).line(points, 255, 4)
        panel.paste(colour, (left, top, right, bottom), mask.reduce(3))

"""Taking a plain stroke away from a device that touches it: a ring, a frame or an underline.

Such a stroke shows as long, smooth stretches of one shape's border with the same thickness of ink
behind them. It is peeled off to that depth, also where the device lies against it.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .layer import BACKGROUND, Layer
from .parts import HOLES, RING_SHARE

Mask = NDArray[np.uint8]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

_SHAPES, _LEAST_EXTENT = 3, 0.35  # the largest are tried, if they span this share of the picture
_THICKEST = 0.11  # of a stroke, as a share of its shape's extent
_TIGHTEST = 0.2  # and the least radius of its bends
_REACH = 3  # points on either side, over which a bend is measured
_NOTCH = 0.45  # radians of an inward bend that end a stretch
# A frame shows along this share of the way round, and in so many of eight directions.
_FRAME_SHARE, _FRAME_OCTANTS = 0.33, 6
# A rule is so many times as long as it is thick, and this share of its shape's width.
_RULE_LENGTH, _RULE_SHARE = 9, 0.6
_LEVEL = 0.97  # the least cosine of its slope
_OVERLAP = 0.45  # of a stroke, the share that is left to a device that runs into it
# The least convexity of a frame that a device may stick out of, and of a bare inner edge.
_FRAME_CONVEXITY, _PLAIN = 0.88, 0.98
_PANEL = 0.5  # a hole that fills this share of its box is a ground, and has no rule
_NONE, _FRAME, _RULE = range(3)
_NAMES = {_FRAME: "unframed", _RULE: "unruled"}


def without_stroke(mask: Mask, ink: Layer) -> list[tuple[str, Mask]]:
    """The layer "unframed" or "unruled", if the ink has such a stroke."""
    for shape in range(min(_SHAPES, len(ink.area))):
        left, top, right, bottom = ink.box([shape])
        extent = max(right - left, bottom - top)
        if extent < _LEAST_EXTENT * max(mask.shape) or _is_bare_frame(ink, shape):
            continue
        colour, edge = int(not ink.hole[shape]), ink.edges.of(shape)
        # By point: the way into the shape, how far it goes on, and how the border bends.
        rays = np.empty((4, len(edge)), np.float32)
        _cast(mask, colour, edge, _THICKEST * extent, rays)
        depths = np.zeros(len(edge), np.float32)
        found = _find_stroke(edge, rays, ink.edges.boxes[shape], depths)
        is_panel = not colour and ink.area[shape] > _PANEL * (right - left) * (bottom - top)
        if (found == _RULE and not is_panel) or (
            found == _FRAME and ink.convexity(shape) > _FRAME_CONVEXITY
        ):
            figure = _cut_out(mask, ink, shape if found == _FRAME else ink.parent[shape], colour)
            _peel(figure, edge, rays, depths)
            return [(_NAMES[found] + ("" if colour else HOLES), figure)]
    return []


def _cut_out(mask: Mask, ink: Layer, shape: int, colour: int) -> Mask:
    """A new mask of what has this colour within a shape."""
    if shape == BACKGROUND:
        return mask.copy()
    within = cv2.fillPoly(np.zeros_like(mask), [ink.shapes.border(shape)], (1,))
    return np.asarray((cv2.bitwise_and if colour else cv2.subtract)(within, mask), np.uint8)


def _is_bare_frame(ink: Layer, shape: int) -> bool:
    """Whether its largest hole is large and plain, so that nothing touches it from within."""
    return any(
        ink.area[hole] > RING_SHARE * ink.area[shape]
        and ink.length[hole] < ink.length[shape]
        and ink.convexity(hole) > _PLAIN
        for hole in ink.children[shape][:1]
    )


@kernel
def _cast(mask: Mask, colour: int, edge: Floats, farthest: float, rays: Floats) -> None:
    count, (height, width) = len(edge), mask.shape
    for at in range(count):
        before, after = at - _REACH, at + _REACH - count  # negative places count from the end
        x, y = edge[at, 0], edge[at, 1]
        in_x, in_y = x - edge[before, 0], y - edge[before, 1]
        out_x, out_y = edge[after, 0] - x, edge[after, 1] - y
        way = (2 * colour - 1) / math.sqrt((in_x + out_x) ** 2 + (in_y + out_y) ** 2 + 1e-6)
        dx, dy, depth = (in_y + out_y) * way, -(in_x + out_x) * way, 1.0
        for stride in (3.0, 1.0):  # in long steps first
            while depth < farthest + 2:
                u, v = int(x + dx * (depth + stride - 1)), int(y + dy * (depth + stride - 1))
                if not (0 <= u < width and 0 <= v < height) or mask[v, u] != colour:
                    break
                depth += stride
        rays[0, at], rays[1, at], rays[2, at] = dx, dy, depth if depth < farthest + 2 else 0
        # Twice the tangent of half the angle, which is about the angle while that is small.
        lengths = math.sqrt((in_x * in_x + in_y * in_y) * (out_x * out_x + out_y * out_y))
        turn = 2 * (in_y * out_x - in_x * out_y) / (lengths + in_x * out_x + in_y * out_y + 1e-3)
        rays[3, at] = turn * (2 * colour - 1)


@kernel
def _find_stroke(edge: Floats, rays: Floats, box: Floats, depths: Floats) -> int:
    """Fill in how deep to peel behind each point, and say what is peeled."""
    count, width, height = len(edge), box[2] - box[0], box[3] - box[1]
    extent = max(width, height)
    gentle = 0.2 + 2 * _REACH / (_TIGHTEST * extent)
    outward, level = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for at in range(count):
        if rays[2, at] and abs(rays[3, at]) < gentle:
            x = (box[0] + box[2] - 2 * edge[at, 0]) / width
            y = (box[1] + box[3] - 2 * edge[at, 1]) / height
            away = math.sqrt(x * x + y * y)
            outward[at] = away > 0.7 and x * rays[0, at] + y * rays[1, at] > 0.68 * away
            level[at] = abs(rays[1, at]) > _LEVEL
    thickness = _keep_usual(rays[2], outward)
    octants = 0
    for at in range(count):
        if outward[at]:
            x, y = 2 * edge[at, 0] - box[0] - box[2], 2 * edge[at, 1] - box[1] - box[3]
            octants |= 1 << (4 * (x > 0) + 2 * (y > 0) + (abs(x) * height > abs(y) * width))
    shown = 0
    for octant in range(8):
        shown += octants >> octant & 1
    if (
        2.2 * outward.sum() > _FRAME_SHARE * math.pi * (width + height) / 2
        and shown >= _FRAME_OCTANTS
        and min(width, height) > 4 * thickness
    ):
        _span(rays, outward, thickness, depths)
        return _FRAME
    thickness = _keep_usual(rays[2], level)
    if (
        thickness
        and _keep_rule(edge, rays, thickness, level)
        > max(_RULE_LENGTH * thickness, _RULE_SHARE * width)
        and height > 2 * thickness
    ):
        _span(rays, level, thickness, depths)
        return _RULE
    return _NONE


@kernel
def _keep_usual(thicknesses: Floats, kept: Flags) -> float:
    """The commonest thickness among the `kept` points, or 0. The others are no longer kept."""
    counts = np.zeros(int(thicknesses.max()) + 3)
    for at in range(len(kept)):
        if kept[at]:
            thickness = int(thicknesses[at])
            counts[thickness - 1] += 0.7
            counts[thickness] += 1
            counts[thickness + 1] += 0.7
    usual = counts.argmax()
    for at in range(len(kept)):
        kept[at] &= abs(thicknesses[at] - usual) <= 1 + 0.08 * usual
    return float(usual)


@kernel
def _keep_rule(edge: Floats, rays: Floats, thickness: float, kept: Flags) -> float:
    """Keep the points of the lowest level stroke, and give its length."""
    lowest, left, right = -1e9, 1e9, -1e9
    for at in range(len(kept)):
        if kept[at] and kept[at - 1] and kept[at - 2]:
            lowest = max(lowest, edge[at, 1] + rays[1, at] * thickness / 2)
    for at in range(len(kept)):
        kept[at] &= lowest - (edge[at, 1] + rays[1, at] * thickness / 2) < 2 + thickness
        if kept[at]:
            left, right = min(left, edge[at, 0]), max(right, edge[at, 0])
    return right - left if 2 * kept.sum() > 6 * thickness else 0.0


@kernel
def _span(rays: Floats, plain: Flags, thickness: float, depths: Floats) -> None:
    """Peel the `plain` points, and those between two of them with no notch on the way.

    There the device overlaps the stroke, and keeps some of it.
    """
    count, last, first = len(plain), 0, plain.argmax()
    notched, bend, thick = False, 0.0, 0
    for step in range(1, count + 1):
        at = (first + step) % count
        if not plain[at]:
            notched, bend = notched or rays[3, at] < -_NOTCH, max(bend, rays[3, at])
            thick += rays[2, at] == 0 or rays[2, at] > 1.3 * thickness + 2
            continue
        most = _OVERLAP * thickness if thick and bend < _NOTCH else 0.0  # nothing at a corner
        for between in range(step if notched else last + 1, step):
            kept = min(most, 2.0 * min(between - last, step - between) - 1)
            depths[(first + between) % count] = thickness + 1 - kept
        depths[at], last = max(rays[2, at], thickness) + 1, step
        notched, bend, thick = False, 0.0, 0


@kernel
def _peel(mask: Mask, edge: Floats, rays: Floats, depths: Floats) -> None:
    height, width = mask.shape
    for at in range(len(edge)):
        for half in range(2 if depths[at] else 0):
            x = edge[at, 0] + half * (edge[at - 1, 0] - edge[at, 0]) / 2 - 0.5
            y = edge[at, 1] + half * (edge[at - 1, 1] - edge[at, 1]) / 2 - 0.5
            for depth in range(-1, int(depths[at])):
                u, v = int(x + rays[0, at] * depth), int(y + rays[1, at] * depth)
                u, v = min(max(u, 0), width - 2), min(max(v, 0), height - 2)
                mask[v, u] = mask[v, u + 1] = mask[v + 1, u] = mask[v + 1, u + 1] = 0

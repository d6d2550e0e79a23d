"""Gestalt grouping: which sibling shapes a viewer takes for one element of the mark."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from .edges import Edges, single_linkage

Box = tuple[float, float, float, float]  # left, top, right, bottom

MAX_SIBLINGS = 48
MAX_GAP_POINTS = 500
# Gaps under this share of the whole's extent all look like touching.
GAP_FLOOR = 0.012
# What comes first, a device or an initial, stands out with a narrower lane than the rest.
_LEADING = 0.7


def groups(edges: Edges, siblings: list[int]) -> list[tuple[float, list[int]]]:
    """Subsets of `siblings`, each with how much it stands out (0 to 1), best first.

    Two cues propose them: proximity, by single linkage on the gaps, and a clear lane across the
    mark, as between a device and its words.
    """
    siblings = siblings[:MAX_SIBLINGS]
    if len(siblings) < 2:
        return []
    boxes = _boxes_along_axis(edges, siblings)
    whole = union(boxes)
    floor = GAP_FLOOR * max(_sides(whole))
    best: dict[frozenset[int], float] = {}
    for members, inner, outer in (*_by_proximity(edges, siblings), *_by_lanes(boxes)):
        separation = (outer + floor) / (outer + inner + 2 * floor)
        key = frozenset(members)
        best[key] = max(best.get(key, 0.0), separation)
    scored = sorted(
        (
            (_salience(members, separation, boxes, whole), sorted(members))
            for members, separation in best.items()
        ),
        reverse=True,
    )
    kept: list[tuple[float, list[int]]] = []
    for salience, members in scored[:12]:
        # A better group with a letter more or less is no new element.
        if any(set(other) < set(members) for _, other in kept):
            salience *= 0.7
        kept.append((salience, members))
    kept.sort(reverse=True)
    return [(salience, [siblings[at] for at in members]) for salience, members in kept]


def _salience(members: frozenset[int], separation: float, boxes: list[Box], whole: Box) -> float:
    """A device is set apart, not tiny, not nearly everything, compact, and larger than a letter."""
    short, long = sorted(_sides(union([boxes[at] for at in members])))
    whole_short, whole_long = sorted(_sides(whole))
    others = sorted(max(_sides(box)) for at, box in enumerate(boxes) if at not in members)
    share = short * long / (whole_short * whole_long)
    return (
        min(1.0, separation / 0.75)
        * min(1.0, long / whole_short) ** 0.5
        * min(1.0, 4 * (1.02 - share)) ** 0.7
        * min(1.0, 1.4 * short / long) ** 0.4
        * min(1.0, long / others[len(others) * 3 // 4] / 1.3) ** 0.5
    )


def _by_proximity(edges: Edges, siblings: list[int]) -> Iterator[tuple[list[int], float, float]]:
    """Each cluster of the dendrogram, with its widest inner gap and its gap to the rest."""
    chosen = np.array(siblings)
    stride = 1 + int((edges.starts[chosen + 1] - edges.starts[chosen]).sum()) // MAX_GAP_POINTS
    links = sorted(single_linkage(edges.points, edges.starts, chosen, stride).tolist())
    clusters = [([at], links[0][0]) for at in range(len(siblings))]
    for gap, a, b in links:
        pair = clusters[int(a)], clusters[int(b)]
        for members, inner in pair:
            yield members, inner, gap
        merged = pair[0][0] + pair[1][0], gap
        for at in merged[0]:
            clusters[at] = merged


def _by_lanes(boxes: list[Box]) -> Iterator[tuple[list[int], float, float]]:
    """Both sides of each empty lane, with the usual width of the lanes and this one's."""
    for axis in (0, 1):
        order = sorted(range(len(boxes)), key=lambda at: boxes[at][axis])
        lanes = []
        reach = boxes[order[0]][axis + 2]
        for count, at in enumerate(order[1:], 1):
            if boxes[at][axis] > reach:
                lanes.append((count, boxes[at][axis] - reach))
            reach = max(reach, boxes[at][axis + 2])
        widths = [width for _, width in lanes]
        for number, (count, width) in enumerate(lanes):
            before, after = widths[:number], widths[number + 1 :]
            usual = sorted(before + after)[len(lanes) // 2 - 1] if len(lanes) > 1 else width / 2
            yield order[:count], (max(before) + usual) / 2 if before else usual * _LEADING, width
            yield order[count:], (max(after) + usual) / 2 if after else usual, width


def _boxes_along_axis(edges: Edges, siblings: list[int]) -> list[Box]:
    """Bounding boxes, on the picture's axes unless the mark is clearly turned."""
    borders = [edges.of(shape) for shape in siblings]
    points = np.concatenate(borders)
    _, (width, height), degrees = cv2.minAreaRect(points)
    _, _, upright_width, upright_height = cv2.boundingRect(points)
    if width * height < 0.8 * upright_width * upright_height:
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        points = points @ np.array([[cos, -sin], [sin, cos]], np.float32)
    starts = np.cumsum([0, *map(len, borders[:-1])])
    corners = np.minimum.reduceat(points, starts) + 0.5, np.maximum.reduceat(points, starts) - 0.5
    return list(map(tuple, np.concatenate(corners, axis=1).tolist()))


def union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _sides(box: Box) -> tuple[float, float]:
    return max(1.0, box[2] - box[0] + 1), max(1.0, box[3] - box[1] + 1)

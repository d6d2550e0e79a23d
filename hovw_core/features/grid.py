"""The polar edge grid of a part: where its edges lie, and which way they run.

Directions are unsigned and measured from the radius, and the part's outermost shapes count as
its figure. So reversal changes nothing, outlining little, and a turn only shifts the sectors.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel
from ..shapes.parts import Part

RINGS, DIRECTIONS, SECTORS = 6, 6, 32
# After the directions: how much of a cell the figure covers, and how much its silhouette does.
CHANNELS = DIRECTIONS + 2
CELLS = RINGS * CHANNELS * SECTORS
# A part is seen as drawn, and stretched until it is equally wide all round, which undoes skew.
VIEWS = 2

_REACH = 1.15  # the grid's radius, in radii of a disc with the spread of the part's hull
_SECTOR_BLUR, _RING_BLUR = 0.11, 0.1  # in grid radii
_COVER_WEIGHT = 0.5
_SIDE = 0.05  # edges are followed in steps of up to this many grid radii
_HULL = 48
_WAYS = np.array([f(np.arange(_HULL) * 2 * np.pi / _HULL) for f in (np.cos, np.sin)], np.float32)


def polar_grids(parts: Sequence[Part]) -> NDArray[np.float32]:
    """(parts, VIEWS, CELLS), each grid laid out by ring, then channel, then sector."""
    pooled = np.zeros((RINGS, len(parts) * VIEWS, CHANNELS, SECTORS), np.float32)
    for number, part in enumerate(parts):
        edges, members, roots = part.layer.edges, np.array(part.members), len(part.roots)
        sign = 1.0 if part.layer.hole[part.roots[0]] else -1.0
        frames = _frames(*edges, members[:roots])
        _pool(*edges, members, roots, sign, frames, pooled, number * VIEWS)
    across_sectors, across_rings = _blurs()
    blurred = (pooled.reshape(RINGS, -1, SECTORS) @ across_sectors).reshape(pooled.shape)
    return _finish(blurred, across_rings).reshape(len(parts), VIEWS, CELLS)


@kernel
def _frames(
    points: NDArray[np.float32], starts: NDArray[np.int64], roots: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each view: the centre, and xx, xy, yy of the symmetric map into the unit disc.

    Both come from the convex hull, which a solid figure shares with its outline drawing. The
    farthest points in some dozens of directions stand for it.
    """
    reach, hull = np.full(_HULL, -1e30, np.float32), np.zeros((2, _HULL), np.float32)
    for root in roots:
        for point in range(starts[root], starts[root + 1]):
            x, y = points[point, 0], points[point, 1]
            for way in range(_HULL):
                along = x * _WAYS[0, way] + y * _WAYS[1, way]
                farther = along > reach[way]
                reach[way] = along if farther else reach[way]
                hull[0, way] = x if farther else hull[0, way]
                hull[1, way] = y if farther else hull[1, way]
    area, mean_x, mean_y, xx, xy, yy = 1e-3, 0.0, 0.0, 0.0, 0.0, 0.0
    for way in range(1, _HULL - 1):  # a fan of triangles from the first corner
        ax, ay = float(hull[0, way] - hull[0, 0]), float(hull[1, way] - hull[1, 0])
        bx, by = float(hull[0, way + 1] - hull[0, 0]), float(hull[1, way + 1] - hull[1, 0])
        piece = abs(ax * by - bx * ay) / 2
        area += piece
        mean_x, mean_y = mean_x + piece * (ax + bx) / 3, mean_y + piece * (ay + by) / 3
        xx += piece * (ax * ax + ax * bx + bx * bx) / 6
        yy += piece * (ay * ay + ay * by + by * by) / 6
        xy += piece * (2 * ax * ay + ax * by + bx * ay + 2 * bx * by) / 12
    mean_x, mean_y = mean_x / area, mean_y / area
    xx, xy, yy = xx / area - mean_x**2, xy / area - mean_x * mean_y, yy / area - mean_y**2
    floor = 0.004 * (xx + yy) + 0.1  # a line is not stretched into a square
    xx, yy = xx + floor, yy + floor
    root_det = math.sqrt(xx * yy - xy * xy)
    scale = 1 / (2 * _REACH * root_det * math.sqrt(xx + yy + 2 * root_det))
    frames = np.zeros((VIEWS, 5))
    frames[0, 0] = frames[1, 0] = hull[0, 0] + mean_x
    frames[0, 1] = frames[1, 1] = hull[1, 0] + mean_y
    frames[0, 2] = frames[0, 4] = 1 / (2 * _REACH * math.sqrt((xx + yy) / 2))
    frames[1, 2], frames[1, 4] = (yy + root_det) * scale, (xx + root_det) * scale
    frames[1, 3] = -xy * scale
    return frames


@cache
def _blurs() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    radii = (np.arange(RINGS) + 0.5) / RINGS
    angles = np.arange(SECTORS) * 2 * np.pi / SECTORS
    chords = radii[:, None, None] ** 2 * (2 - 2 * np.cos(angles[:, None] - angles))
    sectors = np.exp(-chords / (2 * _SECTOR_BLUR**2))
    sectors /= sectors.sum(axis=2, keepdims=True)
    rings = np.exp(-((radii[:, None] - radii) ** 2) / (2 * _RING_BLUR**2))
    rings /= rings.sum(axis=0) * np.sqrt(radii)[:, None]  # outer cells are larger
    return sectors.astype(np.float32), rings.astype(np.float32)


@kernel
def _turns(x: float, y: float) -> float:
    """atan2 in turns, from 0 to 1, to a tenth of a degree."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-12)
    angle = ratio * (0.125 + (1 - ratio) * (0.03895 + 0.01055 * ratio))
    angle = 0.25 - angle if abs(y) > abs(x) else angle
    angle = 0.5 - angle if x < 0 else angle
    return 1 - angle if y < 0 else angle


@kernel
def _pool(
    points: NDArray[np.float32],
    starts: NDArray[np.int64],
    members: NDArray[np.int64],
    roots: int,
    sign: float,
    frames: NDArray[np.float64],
    pooled: NDArray[np.float32],
    first: int,
) -> None:
    """Share each side of each polygon among its nearest cells.

    The cover channels get the angle that the side sweeps: summed from the rim inwards, that is
    the winding number, and so the cover, with no need to fill any pixels.
    """
    for view in range(VIEWS):
        centre_x, centre_y = frames[view, 0], frames[view, 1]
        xx, xy, yy = frames[view, 2], frames[view, 3], frames[view, 4]
        for number in range(len(members)):
            begin, end = starts[members[number]], starts[members[number] + 1]
            u, v = points[end - 1, 0] - centre_x, points[end - 1, 1] - centre_y
            last_x, last_y = xx * u + xy * v, xy * u + yy * v
            last_angle = _turns(last_x, last_y)
            stride = max(1, min(int(_SIDE / (2 * max(xx, yy))), (end - begin) // 12))
            for point in range(begin + (end - 1 - begin) % stride, end, stride):
                u, v = points[point, 0] - centre_x, points[point, 1] - centre_y
                x, y = xx * u + xy * v, xy * u + yy * v
                angle = _turns(x, y)
                swept = angle - last_angle
                swept -= math.floor(swept + 0.5)
                middle = last_angle + swept / 2 + 1
                length = math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2)
                radius = math.sqrt((x + last_x) ** 2 + (y + last_y) ** 2) / 2
                direction = (_turns(x - last_x, y - last_y) - middle + 3) * 2 * DIRECTIONS
                ring = min(max(radius * RINGS - 0.5, 0.0), RINGS - 1.0001)
                sector = middle * SECTORS
                r, s, d = int(ring), int(sector), int(direction)
                ring, sector, direction = ring - r, sector - s, direction - d
                for corner in range(4):
                    share = (ring if corner & 1 else 1 - ring) * (
                        sector if corner & 2 else 1 - sector
                    )
                    row, column = r + (corner & 1), (s + (corner >> 1)) & (SECTORS - 1)
                    cell = (row, first + view, d % DIRECTIONS, column)
                    pooled[cell] += share * length * (1 - direction)
                    cell = (row, first + view, (d + 1) % DIRECTIONS, column)
                    pooled[cell] += share * length * direction
                    cover = share * sign * swept * SECTORS
                    pooled[row, first + view, DIRECTIONS, column] += cover
                    if number < roots:
                        pooled[row, first + view, DIRECTIONS + 1, column] += cover
                last_x, last_y, last_angle = x, y, angle


@kernel
def _finish(blurred: NDArray[np.float32], across_rings: NDArray[np.float32]) -> NDArray[np.float32]:
    """Edges become the square roots of their shares, so that no strong edge drowns the rest."""
    count, edges = blurred.shape[1], DIRECTIONS * SECTORS
    source = blurred.reshape((RINGS, count, CHANNELS * SECTORS))
    grids = np.zeros((count, RINGS, CHANNELS * SECTORS), np.float32)
    weight = _COVER_WEIGHT / math.sqrt(RINGS * SECTORS)
    for view in range(count):
        total = np.float32(1e-12)
        for ring in range(RINGS):
            for other in range(RINGS):
                for cell in range(edges):
                    grids[view, ring, cell] += across_rings[ring, other] * source[other, view, cell]
            for cell in range(edges):
                total += grids[view, ring, cell]
        for ring in range(RINGS):
            for cell in range(edges):
                grids[view, ring, cell] = math.sqrt(abs(grids[view, ring, cell]) / total)
        for cell in range(edges, CHANNELS * SECTORS):
            outside = 0.0
            for ring in range(RINGS - 1, -1, -1):
                cover = outside + source[ring, view, cell] / 2
                grids[view, ring, cell] = weight * min(max(cover, 0.0), 1.0)
                outside += source[ring, view, cell]
    return grids

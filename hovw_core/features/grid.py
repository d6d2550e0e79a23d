"""The polar edge grid of a part: where its edges lie, and which way they run.

Directions are unsigned and measured from the radius, and the part's outermost shapes count as
its figure. So reversal changes nothing, outlining little, and a turn only shifts the sectors.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel

if TYPE_CHECKING:  # it would load OpenCV, which reading a signature does not need
    from ..shapes.parts import Part

Floats = NDArray[np.float32]
_f = np.float32  # a plain number would widen the arithmetic to 64 bits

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
_ROWS = 9  # of figures about each side
_HULL = 48
_WAYS = np.array([f(np.arange(_HULL) * 2 * np.pi / _HULL) for f in (np.cos, np.sin)], np.float32)


def polar_grids(parts: Sequence["Part"]) -> Floats:
    """(parts, VIEWS, CELLS), each grid laid out by ring, then channel, then sector."""
    pooled = np.zeros((len(parts), VIEWS, CELLS), np.float32)
    frames = np.zeros((VIEWS, 5))
    work = np.empty((_ROWS, max(part.length for part in parts)), np.float32)
    for part, grids in zip(parts, pooled, strict=True):
        points, starts, _ = part.layer.edges
        members, roots = np.array(part.members), len(part.roots)
        _frames(points, starts, members[:roots], frames)
        _pool(points, starts, members, roots, part.layer.hole[part.roots[0]], frames, work, grids)
    across_sectors, across_rings = _blurs()
    by_ring = (
        pooled.reshape(-1, RINGS, CHANNELS, SECTORS).swapaxes(0, 1).reshape(RINGS, -1, SECTORS)
    )
    pooled.fill(0)
    _finish(
        (by_ring @ across_sectors).reshape(RINGS, -1, CHANNELS * SECTORS),
        across_rings,
        pooled.reshape(-1, RINGS, CHANNELS * SECTORS),
    )
    return pooled


@kernel
def _frames(
    points: NDArray[np.float32],
    starts: NDArray[np.int64],
    roots: NDArray[np.int64],
    frames: NDArray[np.float64],
) -> None:
    """For each view: the centre, and xx, xy, yy of the symmetric map into the unit disc.

    Both come from the convex hull, which a solid figure shares with its outline drawing. The
    farthest points in some dozens of directions stand for it.
    """
    reach, farthest = np.empty(_HULL, np.float32), np.empty(_HULL, np.int32)
    for way in range(_HULL):
        reach[way], farthest[way] = -1e30, 0
    for root in roots:
        for point in range(starts[root], starts[root + 1]):
            x, y = points[point, 0], points[point, 1]
            for way in range(_HULL):
                along = x * _WAYS[0, way] + y * _WAYS[1, way]
                # As `point` only rises, this needs no conditional store, which is slow.
                farthest[way] = max(farthest[way], np.int32(point if along > reach[way] else 0))
                reach[way] = max(reach[way], along)
    first_x, first_y = points[farthest[0], 0], points[farthest[0], 1]
    area, mean_x, mean_y, xx, xy, yy = 1e-3, 0.0, 0.0, 0.0, 0.0, 0.0
    for way in range(1, _HULL - 1):  # a fan of triangles from the first corner
        a, b = farthest[way], farthest[way + 1]
        ax, ay = float(points[a, 0] - first_x), float(points[a, 1] - first_y)
        bx, by = float(points[b, 0] - first_x), float(points[b, 1] - first_y)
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
    frames[0, 0] = frames[1, 0] = first_x + mean_x
    frames[0, 1] = frames[1, 1] = first_y + mean_y
    frames[0, 2] = frames[0, 4] = 1 / (2 * _REACH * math.sqrt((xx + yy) / 2))
    frames[1, 2], frames[1, 4] = (yy + root_det) * scale, (xx + root_det) * scale
    frames[1, 3] = -xy * scale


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
def _turns(x: np.float32, y: np.float32) -> np.float32:
    """atan2 in turns, from 0 to 1, to a tenth of a degree."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + _f(1e-12))
    angle = ratio * (_f(0.125) + (_f(1) - ratio) * (_f(0.03895) + _f(0.01055) * ratio))
    angle = _f(0.25) - angle if abs(y) > abs(x) else angle
    angle = _f(0.5) - angle if x < 0 else angle
    return _f(_f(1) - angle if y < 0 else angle)


@kernel
def _pool(
    points: Floats,
    starts: NDArray[np.int64],
    members: NDArray[np.int64],
    roots: int,
    hole: bool,
    frames: NDArray[np.float64],
    work: Floats,
    grids: Floats,
) -> None:
    """Cut the members' edges into sides, and add those to each view's grid."""
    from_x, from_y, to_x, to_y = work[0], work[1], work[2], work[3]
    for view in range(VIEWS):
        centre_x, centre_y = frames[view, 0], frames[view, 1]
        xx, xy, yy = frames[view, 2], frames[view, 3], frames[view, 4]
        count = outermost = np.intp(0)  # a plain 0 would compile the helpers twice
        for number in range(len(members)):
            begin, end = starts[members[number]], starts[members[number] + 1]
            u, v = points[end - 1, 0] - centre_x, points[end - 1, 1] - centre_y
            x, y = xx * u + xy * v, xy * u + yy * v
            stride = max(1, min(int(_SIDE / (2 * max(xx, yy))), (end - begin) // 12))
            for point in range(begin + (end - 1 - begin) % stride, end, stride):
                from_x[count], from_y[count] = x, y
                u, v = points[point, 0] - centre_x, points[point, 1] - centre_y
                x, y = xx * u + xy * v, xy * u + yy * v
                to_x[count], to_y[count] = x, y
                count += 1
            outermost = count if number < roots else outermost
        _locate(work, count)
        _share(work, count, outermost, hole, grids[view])


@kernel
def _locate(work: Floats, count: np.intp) -> None:
    """From the ends of each side, in four rows, to its place in the grid, in five more."""
    from_x, from_y, to_x, to_y = work[0], work[1], work[2], work[3]
    rings, sectors, directions, lengths, sweeps = work[4], work[5], work[6], work[7], work[8]
    # Short loops with few rows each are compiled to vector instructions; one long loop is not.
    for at in range(count):
        start = _turns(from_x[at], from_y[at])
        swept = _turns(to_x[at], to_y[at]) - start
        swept -= np.floor(swept + _f(0.5))
        sectors[at], sweeps[at] = (start + swept * _f(0.5) + _f(1)) * _f(SECTORS), swept
    for at in range(count):
        dx, dy = to_x[at] - from_x[at], to_y[at] - from_y[at]
        turns = _turns(dx, dy) - sectors[at] / _f(SECTORS) + _f(3)
        directions[at], lengths[at] = turns * _f(2 * DIRECTIONS), np.sqrt(dx * dx + dy * dy)
    for at in range(count):
        x, y = to_x[at] + from_x[at], to_y[at] + from_y[at]
        ring = np.sqrt(x * x + y * y) * _f(RINGS / 2) - _f(0.5)
        rings[at] = min(max(ring, _f(0)), _f(RINGS - 1.0001))


@kernel
def _share(work: Floats, count: np.intp, outermost: np.intp, hole: bool, grid: Floats) -> None:
    """Share each side among its nearest cells.

    The cover channels get the angle that the side sweeps: summed from the rim inwards, that is
    the winding number, and so the cover, with no need to fill any pixels. The `outermost` sides
    go to the silhouette's channel alone, which `_finish` adds to the figure's.
    """
    for at in range(count):
        ring, sector, direction = work[4, at], work[5, at], work[6, at]
        r, s, d = int(ring), int(sector), np.uint32(direction)
        ring, sector = ring - _f(r), sector - _f(s)
        second = work[7, at] * (direction - _f(d))
        first, cover = work[7, at] - second, work[8, at] * _f(SECTORS if hole else -SECTORS)
        channels = d % DIRECTIONS, (d + 1) % DIRECTIONS, DIRECTIONS + (at < outermost)
        for corner in range(4):
            share = ring if corner & 1 else _f(1) - ring
            share *= sector if corner & 2 else _f(1) - sector
            cell = (r + (corner & 1)) * CHANNELS * SECTORS + ((s + (corner >> 1)) & (SECTORS - 1))
            grid[np.uint32(cell + channels[0] * SECTORS)] += share * first
            grid[np.uint32(cell + channels[1] * SECTORS)] += share * second
            grid[np.uint32(cell + channels[2] * SECTORS)] += share * cover


@kernel
def _finish(blurred: Floats, across_rings: Floats, grids: Floats) -> None:
    """Edges become the square roots of their shares, so that no strong edge drowns the rest."""
    edges, weight = DIRECTIONS * SECTORS, _f(_COVER_WEIGHT / math.sqrt(RINGS * SECTORS))
    for view in range(len(grids)):
        total = _f(1e-12)
        for ring in range(RINGS):
            for other in range(RINGS):
                share = across_rings[ring, other]
                for cell in range(edges):
                    grids[view, ring, cell] += share * blurred[other, view, cell]
            for cell in range(edges):
                total += grids[view, ring, cell]
        for ring in range(RINGS):
            for cell in range(edges):
                grids[view, ring, cell] = np.sqrt(abs(grids[view, ring, cell]) / total)
        for cell in range(edges, CHANNELS * SECTORS):
            outside = _f(0)
            for ring in range(RINGS - 1, -1, -1):
                swept = blurred[ring, view, cell]
                if cell < edges + SECTORS:
                    swept += blurred[ring, view, cell + SECTORS]
                cover = outside + swept * _f(0.5)
                grids[view, ring, cell] = weight * min(max(cover, _f(0)), _f(1))
                outside += swept

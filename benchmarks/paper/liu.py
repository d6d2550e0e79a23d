"""After Liu et al.: hovw-binarize --preset paper marks/ | python liu.py

Along each of several directions, the ink is cut through its centroid and one side is kept; that
side is cut again, and so on. Four measures describe each of these ever smaller regions.
"""

import numpy as np
from numpy.typing import NDArray
from stage import Mask, in_disc, run_stage

SIDE = 64
DIRECTIONS = 32
LEVELS = 4
HARMONICS = 9

Floats = NDArray[np.float64]
_PIXEL_VARIANCE = 1 / 12


def region_measures(mask: Mask) -> Floats:
    """(DIRECTIONS, LEVELS, 4): density, compactness, rectangularity and eccentricity."""
    picture = in_disc(mask, SIDE)
    y, x = np.nonzero(picture)
    ink = picture[y, x].astype(np.float64)
    angles = np.arange(DIRECTIONS)[:, None] * 2 * np.pi / DIRECTIONS
    along, across = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
    weights = np.tile(ink, (DIRECTIONS, 1))
    levels = []
    for _ in range(LEVELS):
        # A pixel on the cut is shared, so a region is never empty.
        weights = weights * np.clip(along - _mean(along, weights)[:, None] + 0.5, 0, 1)
        levels.append(_measure(along, across, weights, ink.sum()))
    return np.stack(levels, axis=1)


def _mean(values: Floats, weights: Floats) -> Floats:
    return np.einsum("dp,dp->d", values, weights) / weights.sum(axis=1)


def _measure(along: Floats, across: Floats, weights: Floats, whole: float) -> Floats:
    area = weights.sum(axis=1)
    u, v = (values - _mean(values, weights)[:, None] for values in (along, across))
    uu, vv = (_mean(values**2, weights) + _PIXEL_VARIANCE for values in (u, v))
    spread, stretch = uu + vv, np.hypot(uu - vv, 2 * _mean(u * v, weights))
    density = area / whole
    compactness = area / (2 * np.pi * spread)  # 1 for a disc
    rectangularity = area / (12 * np.sqrt(uu * vv))  # 1 for a box that lies along the cut
    eccentricity = np.sqrt((spread - stretch) / (spread + stretch))  # minor over major axis
    return np.stack([density, compactness, rectangularity, eccentricity], axis=1)


def describe(mask: Mask) -> dict[str, Floats]:
    """Turning the mark shifts the directions and mirroring reverses them; spectra ignore both."""
    spectra = np.abs(np.fft.rfft(region_measures(mask), axis=0))[:HARMONICS] / DIRECTIONS
    return {"regions": np.sqrt(spectra).ravel()}


if __name__ == "__main__":
    run_stage(describe)

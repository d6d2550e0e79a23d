"""Learning the model's linear maps from pairs of look-alikes.

Each map keeps the directions in which marks differ most from one another, measured against how
much two drawings of one thing differ there: linear discriminant analysis.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...features.grid import CELLS, CHANNELS, DIRECTIONS, RINGS, SECTORS
from ..protocol import Floats
from .model import Projection
from .signature import HARMONICS

FREQUENCIES = 11
_PER_FREQUENCY = RINGS * CHANNELS

Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]
Matrix = NDArray[np.float64]


def discriminant(
    rows: Floats, pairs: Pairs, size: int, caution: float = 1.0, flatten: float = 0.0
) -> Projection:
    """`size` directions for `rows`, of which rows[pairs[0]] look like rows[pairs[1]].

    `caution` blends in plain principal components; `flatten` from 0 to 0.5 evens out the spread.
    """
    mean = rows.mean(axis=0)
    within = _scatter(rows[pairs[0]] - rows[pairs[1]]) / 2
    ratios, directions = _directions(_scatter(rows - mean), within, caution * _level(within))
    matrix = np.zeros((rows.shape[1], size), np.float32)
    matrix[:, : len(ratios)] = (directions * ratios**-flatten)[:, :size]
    return Projection(mean, matrix)


def principal_axes(rows: Floats, size: int) -> Projection:
    """The `size` directions that best keep the rows' inner products."""
    axes = np.linalg.eigh(_scatter(rows))[1][:, : -size - 1 : -1]
    return Projection(np.zeros(rows.shape[1], np.float32), np.ascontiguousarray(axes, np.float32))


def harmonic_discriminant(grids: Floats, pairs: Pairs) -> tuple[Projection, NDArray[np.int64]]:
    """The map from (n, CELLS) grids to harmonics, and each harmonic's frequency.

    One real matrix is learned for each frequency around the circle. Turning a part then only
    shifts the phases of its harmonics, and mirroring it only conjugates them.
    """
    basis = _fourier_basis()
    mean = grids.reshape(-1, _PER_FREQUENCY, SECTORS).mean(axis=(0, 2)).repeat(SECTORS)
    spectra = ((grids - mean) @ basis.reshape(CELLS, -1)).reshape(len(grids), *basis.shape[1:])
    totals, withins = [], []
    for spectrum in spectra.swapaxes(0, 1):
        totals.append(_scatter(spectrum.reshape(-1, _PER_FREQUENCY)))
        differences = spectrum[pairs[0]] - spectrum[pairs[1]]
        withins.append(_scatter(differences.reshape(-1, _PER_FREQUENCY)) / 2)
    floor = float(np.mean([_level(within) for within in withins]))
    found = [_directions(*scatters, floor) for scatters in zip(totals, withins, strict=True)]
    best = np.sort(np.argsort(-np.concatenate([ratios for ratios, _ in found]))[:HARMONICS])
    frequencies, columns = np.divmod(best, _PER_FREQUENCY)
    harmonics = [
        basis[:, frequency] @ found[frequency][1][:, column]
        for frequency, column in zip(frequencies, columns, strict=True)
    ]
    matrix = np.stack(harmonics, axis=2).reshape(CELLS, -1).astype(np.float32)
    return Projection(mean, matrix), frequencies


def _fourier_basis() -> Floats:
    """(CELLS, FREQUENCIES, 2, rings x channels): the real and imaginary parts of the transform.

    Directions are transformed too, their sines times i, so that a mirror acts on all alike.
    """
    angles = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    waves = [np.cos(k * angles) for k in range(DIRECTIONS // 2 + 1)]
    waves += [1j * np.sin(k * angles) for k in range(1, DIRECTIONS // 2)]
    channels = np.eye(CHANNELS, dtype=complex)
    channels[:DIRECTIONS, :DIRECTIONS] = np.stack([w / np.linalg.norm(w) for w in waves], axis=1)
    around = np.exp(-2j * np.pi / SECTORS * np.outer(np.arange(SECTORS), np.arange(FREQUENCIES)))
    around[:, 1:] *= 2**0.5  # each stands for its negative frequency too
    basis = np.einsum("ab,sm->asmb", np.kron(np.eye(RINGS), channels), around / SECTORS**0.5)
    basis = basis.reshape(CELLS, FREQUENCIES, -1)
    return np.stack((basis.real, basis.imag), axis=2).astype(np.float32)


def _scatter(rows: NDArray[Any]) -> Matrix:
    scatter: Matrix = (rows.T @ rows).astype(np.float64) / len(rows)
    return scatter


def _level(scatter: Matrix) -> float:
    return float(np.trace(scatter)) / len(scatter) + 1e-12


def _directions(total: Matrix, within: Matrix, floor: float) -> tuple[Matrix, Matrix]:
    """The ratios of total to within-pair variance, descending, and their directions as columns."""
    variances, axes = np.linalg.eigh(within + floor * np.eye(len(within)))
    whitening = axes / np.sqrt(variances)
    ratios, axes = np.linalg.eigh(whitening.T @ total @ whitening)
    return np.maximum(ratios[::-1], 1e-9), whitening @ axes[:, ::-1]

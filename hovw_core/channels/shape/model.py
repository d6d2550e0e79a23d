"""The default preset's model: the codebook, the projections, and what is common among marks."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...codebook.codebook import Codebook
from ...errors import HovwError
from ...features.grid import CELLS, SECTORS, VIEWS
from ...runtime.jit import kernel
from ...runtime.modelfile import Arrays, hash_arrays, load_arrays, open_arrays, save_arrays
from ..protocol import Floats
from .rarity import LANE_SIZE, Rarity
from .signature import HARMONICS, NODE_SIZE

KIND, COMMON_KIND = "default", "common parts"


@dataclass(frozen=True, eq=False)
class Projection:
    mean: Floats  # (d,)
    matrix: Floats  # (d, k)

    def __call__(self, rows: NDArray[Any]) -> Floats:
        projected: Floats = (rows.astype(np.float32, copy=False) - self.mean) @ self.matrix
        return projected


class FactoredGrid:
    """A model's `grid` projection at a tenth of the cost.

    Each harmonic weighs the rings and channels at one frequency around the circle, so a Fourier
    transform of the sectors comes first, and the dense matrix's first sector holds the weights.
    """

    def __init__(self, dense: Projection, frequencies: NDArray[np.int64]) -> None:
        angles = np.outer(np.arange(frequencies[-1] + 1), np.arange(SECTORS)) * 2 * np.pi / SECTORS
        waves = np.stack((np.cos(angles), -np.sin(angles)), axis=1, dtype=np.float32)
        self._waves = waves.reshape(-1, SECTORS)
        self._weights = np.ascontiguousarray(dense.matrix[::SECTORS].T)
        self._frequencies = frequencies.copy()
        self._offset = dense(np.zeros(CELLS))

    def __call__(self, grids: Floats) -> Floats:
        spectra = self._waves @ grids.reshape(-1, SECTORS).T
        harmonics = np.empty((len(grids), 2 * HARMONICS), np.float32)
        spectra = spectra.reshape(len(spectra), len(grids), -1)
        _weigh(spectra, self._weights, self._frequencies, self._offset, harmonics)
        return harmonics


@kernel
def _weigh(
    spectra: Floats,
    weights: Floats,
    frequencies: NDArray[np.int64],
    offset: Floats,
    harmonics: Floats,
) -> None:
    """Complex products. In `spectra` real and imaginary rows alternate; elsewhere real is first."""
    count = len(frequencies)
    for grid in range(len(harmonics)):
        for number in range(count):
            row, real, imaginary = 2 * frequencies[number], offset[number], offset[count + number]
            for cell in range(weights.shape[1]):
                x, y = spectra[row, grid, cell], spectra[row + 1, grid, cell]
                real += x * weights[number, cell] - y * weights[count + number, cell]
                imaginary += x * weights[count + number, cell] + y * weights[number, cell]
            harmonics[grid, number], harmonics[grid, count + number] = real, imaginary


@dataclass(frozen=True, eq=False)
class Model:
    codebook: Codebook
    grid: Projection  # a polar grid to the real, then the imaginary parts of its harmonics
    frequencies: NDArray[np.int64]  # (HARMONICS,) of each harmonic, in cycles a turn, ascending
    node: Projection  # the square roots of a shape's features to its node vector
    waves: Projection  # a node vector to the phases of random waves, which a mark's nodes sum
    # The three lanes of the shortlist.
    upright: Projection
    turned: Projection
    pieces: Projection
    # Ordinary marks' lane vectors, as columns. Whatever is close to many of them counts for less.
    common_parts: Floats
    common_pieces: Floats
    chances: NDArray[np.float64]  # (2, n) distances, and the share of unrelated pairs as close
    knows_real_marks: bool = True  # not stored; see `part_rarity`

    @cached_property
    def hash(self) -> str:
        return hash_arrays(self._to_arrays())

    @cached_property
    def factored_grid(self) -> FactoredGrid:
        return FactoredGrid(self.grid, self.frequencies)

    @cached_property
    def part_rarity(self) -> Rarity:
        """The built-in `common_parts` are all icons, so those of real marks take their place.
        They are in a file of their own, since stored records name the model by its hash."""
        common = self.common_parts
        if self.knows_real_marks and np.array_equal(common, builtin_model().common_parts):
            data = Path(__file__).with_name("common.model").read_bytes()
            common = load_arrays(COMMON_KIND, data)["parts"].astype(np.float32)
        return Rarity(self.upright.mean, self.upright.matrix, common)

    @cached_property
    def pieces_rarity(self) -> Rarity:
        return Rarity(self.pieces.mean, self.pieces.matrix, self.common_pieces)

    @cached_property
    def as_first_released(self) -> "Model":
        return replace(self, knows_real_marks=False)

    def _to_arrays(self) -> Arrays:
        arrays = {f"codebook_{name}": array for name, array in self.codebook.to_arrays().items()}
        for name in _PROJECTIONS:
            projection = getattr(self, name)
            arrays[f"{name}_mean"], arrays[f"{name}_matrix"] = projection.mean, projection.matrix
        return arrays | {name: getattr(self, name) for name in _TABLES}

    def to_bytes(self) -> bytes:
        return save_arrays(KIND, self._to_arrays())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        arrays = load_arrays(KIND, data)
        codebook = {name.removeprefix("codebook_"): array for name, array in arrays.items()}
        try:
            fields: dict[str, Any] = {name: arrays[name] for name in _TABLES} | {
                name: Projection(arrays[f"{name}_mean"], arrays[f"{name}_matrix"])
                for name in _PROJECTIONS
            }
            model = cls(Codebook.from_arrays(codebook), **fields)
            if not (
                model.grid.matrix.shape == (CELLS, 2 * HARMONICS)
                and model.node.matrix.shape == (len(model.codebook.mean), NODE_SIZE)
                and model.upright.matrix.shape == (2 * VIEWS * HARMONICS, LANE_SIZE)
                and model.pieces.matrix.shape == (model.waves.matrix.shape[-1], LANE_SIZE)
                and all(len(p.mean) == len(p.matrix) for p in (model.upright, model.pieces))
                and model.common_parts.shape[:-1] == model.common_pieces.shape[:-1] == (LANE_SIZE,)
                and model.frequencies.shape == (HARMONICS,)
                and (np.diff(model.frequencies, prepend=0) >= 0).all()
            ):
                raise ValueError("inconsistent arrays")
        except (KeyError, ValueError) as error:
            raise HovwError("the model is damaged; fit it again") from error
        return model


_PROJECTIONS = ("grid", "node", "waves", "upright", "turned", "pieces")
_TABLES = ("frequencies", "common_parts", "common_pieces", "chances")


@cache
def builtin_model() -> Model:
    return Model.from_bytes(Path(__file__).with_name("builtin.model").read_bytes())


def either_model(data: bytes) -> Model | Codebook:
    """The default preset's model or the paper's codebook, whichever the file holds."""
    return (Model if open_arrays(data)[0] == KIND else Codebook).from_bytes(data)

"""From a mark's parts and features to its signature."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import BadRecordError
from ...features.grid import CELLS, VIEWS, polar_grids
from ...features.outline import sample_outline
from ...records.schema import Record
from ...runtime.jit import kernel
from ...shapes.kinds import KINDS
from ...shapes.layer import Layers
from ...shapes.parts import Part, read_parts
from ..protocol import Floats
from .lanes import summed_waves, unit_grids
from .model import Model, Projection
from .signature import (
    HARMONICS,
    HEADER,
    LETTERED_STEP,
    MAX_NODES,
    MAX_OUTLINES,
    NODE,
    NODE_STEP,
    OUTLINE,
    PART,
    SHARE_STEP,
    VERSION,
    Rows,
    Signatures,
)

# A part has an outline if one border makes up this share of its edges.
MIN_OUTLINE_SHARE = 0.5
_FIRST_NODE = np.zeros(1, np.int64)
_LINE_SHARE, _LONG_LINE, _LINE_RARITY = 0.8, 10, 0.6


def describe(
    record: Record, features: NDArray[np.float64], model: Model, known: Layers | None = None
) -> Signatures:
    mark = sketch(record, features, model.factored_grid, model.node, known)
    rarities = model.part_rarity(
        unit_grids(mark.parts["grid"]).reshape(len(mark.parts), -1)
    ).tolist()
    if record.get("lettering"):
        rarities = [*map(min, rarities, _most_rarities(record, mark))]
    mark.parts["rarity"] = _shares(rarities)
    waves = summed_waves(mark.nodes, _FIRST_NODE, model.waves)
    mark.headers["rarity"] = _shares(model.pieces_rarity(waves).tolist())
    mark.headers["model"] = list(bytes.fromhex(model.hash))
    return mark


def _most_rarities(record: Record, mark: Signatures) -> Iterator[float]:
    """The model has seen no very long lines of type, which are rare there but all alike."""
    width, height = (max(1, int(side)) for side in record["canvas"])
    for traits, (_, _, across, down) in mark.parts[["traits", "box"]].tolist():
        aspect = width * int(across) / (height * max(1, int(down)))
        is_line = traits // 2 * LETTERED_STEP > _LINE_SHARE and aspect > _LONG_LINE
        yield _LINE_RARITY / aspect if is_line else 1.0


def sketch(
    record: Record,
    features: NDArray[np.float64],
    grid: Callable[[Floats], Floats],
    node: Projection,
    known: Layers | None = None,
) -> Signatures:
    """A signature that still lacks its rarities and its model's name."""
    parts = read_parts(record, known)
    rows = np.zeros(len(parts), PART)
    rows["kind"] = [KINDS.index(part.kind) for part in parts]
    light = bool(record.get("light"))
    rows["traits"] = [
        (part.reversed != light) + 2 * round(part.lettered / LETTERED_STEP) for part in parts
    ]
    rows["salience"] = _shares([part.salience for part in parts])
    rows["box"] = _boxes(parts, record.get("canvas"))
    harmonics = grid(polar_grids(parts).reshape(-1, CELLS))
    _fill_bytes(harmonics)
    rows["grid"] = harmonics.reshape(-1, VIEWS, 2, HARMONICS)
    outlines = _outlines(parts, rows)
    nodes = _nodes(record["shapes"][:MAX_NODES], node(node_inputs(features[:MAX_NODES])))
    header = np.array([(VERSION, len(rows), len(outlines), len(nodes), 0, 0)], HEADER)
    return Signatures(header, rows, outlines, nodes)


@kernel
def _fill_bytes(rows: Floats) -> None:
    """Scale each row to whole numbers from -127 to 127."""
    for row in range(len(rows)):
        peak = 1e-12
        for column in range(rows.shape[1]):
            peak = max(peak, abs(rows[row, column]))
        for column in range(rows.shape[1]):
            rows[row, column] = np.rint(rows[row, column] * np.float32(127 / peak))


def node_inputs(features: NDArray[np.float64]) -> NDArray[np.float64]:
    """Features with their long tails drawn in: circularity runs into the hundreds."""
    damped: NDArray[np.float64] = np.copysign(np.log1p(np.abs(features) * 10), features)
    return damped


def _shares(values: Sequence[float]) -> list[int]:
    return [0 if v <= 0 else 255 if v >= 1 else round(v / SHARE_STEP) for v in values]


def _boxes(parts: Sequence[Part], canvas: Any) -> list[list[int]]:
    try:
        width, height = (max(1, int(side)) for side in canvas)
    except (TypeError, ValueError):
        raise BadRecordError('"canvas" must be a width and a height; run hovw-shapes') from None
    return [
        _shares((left / width, top / height, (right - left) / width, (bottom - top) / height))
        for left, top, right, bottom in (part.box for part in parts)
    ]


def _outlines(parts: Sequence[Part], rows: Rows) -> Rows:
    """The outlines of the most salient parts that have one. Notes in `rows` which is whose."""
    numbers: dict[tuple[str, int], int] = {}
    outlines = np.zeros(MAX_OUTLINES, OUTLINE)
    which, shares = [], []
    for part in parts:
        layer, root = part.layer, part.roots[0]
        border, share = (layer.name, root), layer.length[root] / part.length
        if share >= MIN_OUTLINE_SHARE and border not in numbers and len(numbers) < MAX_OUTLINES:
            outlines["points"][len(numbers)] = sample_outline(
                layer.edges.of(root), layer.hole[root]
            )
            numbers[border] = len(numbers)
        which.append(numbers.get(border, -1) if share >= MIN_OUTLINE_SHARE else -1)
        shares.append(share)
    rows["outline"], rows["outline_share"] = which, _shares(shares)
    return outlines[: len(numbers)]


def _nodes(shapes: Sequence[dict[str, Any]], vectors: Floats) -> Rows:
    nodes = np.zeros(len(shapes), NODE)
    sides = [math.sqrt(float(shape["area"])) for shape in shapes]
    longest = max(sides)
    nodes["parent"] = [shape["parent"] for shape in shapes]
    nodes["weight"] = [math.ceil(255 * (side / longest)) for side in sides]
    nodes["vector"] = np.minimum(np.maximum(np.rint(vectors / NODE_STEP), -127), 127)
    return nodes

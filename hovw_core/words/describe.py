"""From a mark's parts and features to its signature."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..features.grid import CELLS, VIEWS, polar_grids
from ..features.outline import sample_outline
from ..records.schema import Record
from ..shapes.parts import KINDS, Part, read_parts
from .lanes import pieces_lane, rarity, upright_lane
from .model import Floats, Model, Projection
from .signature import (
    HARMONICS,
    HEADER,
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


def describe(record: Record, features: NDArray[np.float64], model: Model) -> Signatures:
    mark = sketch(record, features, model.factored_grid, model.node)
    mark.parts["rarity"] = _shares(rarity(upright_lane(mark, model), model.common_parts))
    mark.headers["rarity"] = _shares(rarity(pieces_lane(mark, model), model.common_pieces))
    mark.headers["model"] = list(bytes.fromhex(model.hash))
    return mark


def sketch(
    record: Record,
    features: NDArray[np.float64],
    grid: Callable[[Floats], Floats],
    node: Projection,
) -> Signatures:
    """A signature that still lacks its rarities and its model's name."""
    parts = read_parts(record)
    rows = np.zeros(len(parts), PART)
    rows["kind"] = [KINDS.index(part.kind) for part in parts]
    rows["reversed"] = [part.reversed != bool(record.get("light")) for part in parts]
    rows["salience"] = _shares([part.salience for part in parts])
    rows["box"] = _shares(_boxes(parts, record.get("canvas")))
    harmonics = grid(polar_grids(parts).reshape(-1, CELLS))
    harmonics *= 127 / (np.abs(harmonics).max(axis=1, keepdims=True) + 1e-12)
    rows["grid"] = np.rint(harmonics).reshape(-1, VIEWS, 2, HARMONICS)
    outlines = _outlines(parts, rows)
    nodes = _nodes(record["shapes"][:MAX_NODES], node(node_inputs(features[:MAX_NODES])))
    header = np.array([(VERSION, len(rows), len(outlines), len(nodes), 0, 0)], HEADER)
    return Signatures(header, rows, outlines, nodes)


def node_inputs(features: NDArray[np.float64]) -> NDArray[np.float64]:
    """Features with their long tails drawn in: circularity runs into the hundreds."""
    damped: NDArray[np.float64] = np.sign(features) * np.log1p(np.abs(features) * 10)
    return damped


def _shares(values: Any) -> NDArray[np.float64]:
    steps: NDArray[np.float64] = np.rint(np.asarray(values) / SHARE_STEP)
    return np.minimum(np.maximum(steps, 0), 255)


def _boxes(parts: Sequence[Part], canvas: Any) -> NDArray[np.float64]:
    try:
        width, height = (max(1, int(side)) for side in canvas)
    except (TypeError, ValueError):
        raise BadRecordError('"canvas" must be a width and a height; run hovw-shapes') from None
    boxes = np.array([part.box for part in parts]) / (width, height, width, height)
    boxes[:, 2:] -= boxes[:, :2]
    return boxes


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
    sides = np.sqrt([float(shape["area"]) for shape in shapes])
    nodes["parent"] = [shape["parent"] for shape in shapes]
    nodes["weight"] = np.ceil(255 * (sides / sides.max()))
    nodes["vector"] = np.minimum(np.maximum(np.rint(vectors / NODE_STEP), -127), 127)
    return nodes

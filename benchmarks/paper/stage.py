"""What the rival methods share: masks in, records of vectors alone out."""

import sys
from collections.abc import Callable, Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from script import run

from hovw_core.errors import HovwError
from hovw_core.records.jsonl import dumps, read_records
from hovw_core.records.runs import decode_layer

Mask = NDArray[np.uint8]
Picture = NDArray[np.float32]


def read_masks() -> Iterator[tuple[str, Mask]]:
    """The id and the ink of each hovw-binarize record on standard input."""
    for where, record in read_records("-"):
        if not record.get("layers"):
            raise HovwError(f'{where}: no field "layers"; give the output of hovw-binarize')
        yield record["id"], decode_layer(record["layers"][0])


def write_vectors(mark: str, vectors: Mapping[str, ArrayLike], **fields: str) -> None:
    rounded = {name: np.asarray(rows, np.float64).round(5) for name, rows in vectors.items()}
    sys.stdout.buffer.write(dumps({"id": mark, "vectors": rounded, **fields}))


def run_stage(describe: Callable[[Mask], Mapping[str, ArrayLike]]) -> None:
    def main() -> None:
        for mark, mask in read_masks():
            write_vectors(mark, describe(mask))

    run(main)


def in_disc(mask: Mask, side: int) -> Picture:
    """The ink's coverage of a square, centred on its centroid and filling the inscribed disc."""
    points = cv2.findNonZero(mask).reshape(-1, 2)
    centre = points.mean(axis=0)
    radius = np.linalg.norm(cv2.convexHull(points).reshape(-1, 2) - centre, axis=1).max() + 0.5
    # Resample at about the mask's own size, then average, so that thin lines survive.
    fine = side * int(np.ceil(2 * radius / side))
    scale = fine / (2 * radius)
    move = np.column_stack([scale * np.eye(2), (fine - 1) / 2 - scale * centre])
    square = cv2.warpAffine(mask.astype(np.float32), move, (fine, fine))
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)

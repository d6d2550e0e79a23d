#!/usr/bin/env python3
"""A stage of one's own: Hu's seven moment invariants in place of hovw-features.

    hovw-binarize --preset paper marks | hovw-shapes | ./hu_features.py > features.jsonl

It imports nothing from hovw, and could be in any language. A stage reads one record a line,
adds its fields, sets "stage", and passes everything else on. See hovw-jsonl(5).
"""

import json
import sys

import cv2
import numpy as np

# Each invariant is a polynomial of this degree in the moments; its root evens out the scales.
DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def describe(points: list[int]) -> list[float]:
    border = np.array(points, np.int32).reshape(-1, 2)
    invariants = cv2.HuMoments(cv2.moments(border)).ravel()
    return (np.abs(invariants) ** (1 / DEGREES)).round(6).tolist()


if __name__ == "__main__":
    for line in sys.stdin:
        record = json.loads(line)
        record["features"] = [describe(shape["points"]) for shape in record["shapes"]]
        record["stage"] = "features"
        print(json.dumps(record, separators=(",", ":")))

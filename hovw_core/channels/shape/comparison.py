"""A query against some marks, and why each matched: which parts, and how they lie."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...shapes.kinds import KINDS
from ..protocol import Comparison, Floats, Integers, Reason
from .matcher import Match, Matcher, Pairing
from .signature import SHARE_STEP, Rows, Signatures, are_reversed

# The pieces agree but their places do not: the tree made the match.
_CLOSE_TREE, _FAR_GRID = 0.7, 0.25
_OUTLINE_LEAD = 0.1
# Stretching is named when it removes this share of the grid distance, and at least this much.
_SKEW_SHARE, _SKEW_GAIN = 0.4, 0.05
# A turn is named when it saves this much, so that a nearly symmetric mark counts as upright.
_TURN_GAIN = 0.02


class ShapeComparison(Comparison):
    """The estimates do without the outlines, which are the costly part."""

    def __init__(
        self, matcher: Matcher, query: Signatures, marks: Signatures, whole_only: bool
    ) -> None:
        self.pairing = Pairing(matcher, query, marks, whole_only)
        super().__init__("shape", self.pairing.estimates())

    @property
    def floor(self) -> float:  # type: ignore[override]
        return self.pairing.own_score

    def distances(self, chosen: Integers) -> Floats:
        return self.pairing.match(chosen).distance

    def explain(self, chosen: Integers) -> list[Reason]:
        return _reasons(self.pairing, self.pairing.match(chosen), None)


class AspectComparison(Comparison):
    """By the grids, the outlines or the trees alone."""

    def __init__(
        self, matcher: Matcher, query: Signatures, marks: Signatures, whole_only: bool, aspect: str
    ) -> None:
        super().__init__(aspect, matcher.aspect(aspect, query, marks, whole_only))
        self._compared = matcher, query, marks, whole_only

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(*self._compared)

    def explain(self, chosen: Integers) -> list[Reason]:
        return _reasons(self._pairing, self._pairing.match(chosen), self.name)


def _reasons(pairing: Pairing, match: Match, aspect: str | None) -> list[Reason]:
    """Boxes are shares of each picture's crop."""
    matcher, marks = pairing.matcher, pairing.marks
    by_outline = matcher.weights.outline_scale * match.outline < match.grid - _OUTLINE_LEAD
    by_tree = (match.tree < _CLOSE_TREE) & (match.grid > _FAR_GRID)
    aspects = np.select([by_tree, by_outline], ["tree", "outline"], "grid")
    if aspect:
        aspects = np.full(len(aspects), aspect)
    placeless = aspects == "tree"
    ours = pairing.query.parts[np.where(placeless, 0, match.query_part)]
    theirs = marks.parts[np.where(placeless, match.whole_part, match.part)]
    degrees, mirrored, skewed = _poses(matcher, ours, theirs)
    columns = {
        "channel": aspects,
        "query_part": np.array(KINDS)[ours["kind"]],
        "part": np.array(KINDS)[theirs["kind"]],
        "query_box": ours["box"] * SHARE_STEP,
        "box": theirs["box"] * SHARE_STEP,
        "rotation": np.where(placeless, np.array(None), degrees),
        "mirrored": mirrored & ~placeless,
        "reversed": are_reversed(ours) != are_reversed(theirs),
        "skewed": skewed & ~placeless,
    }
    names = "shape", "grid", "outline", "tree"
    scores = np.stack((match.distance, match.grid, match.outline, match.tree), 1, dtype=np.float64)
    matches = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [
        {
            "match": dict(zip(columns, values, strict=True)),
            "scores": {n: d for n, d in zip(names, row, strict=True) if not math.isnan(d)},
        }
        for values, row in zip(matches, scores.round(4).tolist(), strict=True)
    ]


def _poses(matcher: Matcher, ours: Rows, theirs: Rows) -> tuple[NDArray[Any], ...]:
    """The clockwise degrees, after any mirroring, that lay each of `ours` on its partner; whether
    it is mirrored; and whether it must be stretched."""
    views = matcher.correlator.by_degree(ours["grid"], theirs["grid"])
    plain, stretched = 1 - views.max(axis=(2, 3)).T
    skewed = plain - stretched > np.maximum(_SKEW_SHARE * plain, _SKEW_GAIN)
    cosines = np.where(skewed[:, None, None], views[:, 1], views.mean(axis=1))
    # The simplest account that is nearly as good: upright, then merely mirrored, then turned.
    cosines[:, :, 0] += _TURN_GAIN
    cosines[:, 0] += _TURN_GAIN / 2
    mirrored, degrees = np.divmod(cosines.reshape(len(cosines), -1).argmax(axis=1), 360)
    return degrees, mirrored > 0, skewed

"""Why a mark matched: which parts, how they lie to each other, and each channel's distance."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...shapes.parts import KINDS
from .matcher import CHANNELS, Match, Matcher
from .signature import SHARE_STEP, Rows, Signatures

# The pieces agree but their places do not: the tree channel made the match.
_CLOSE_TREE, _FAR_GRID = 0.7, 0.25
_OUTLINE_LEAD = 0.1
# Stretching is named when it removes this share of the grid distance, and at least this much.
_SKEW_SHARE, _SKEW_GAIN = 0.4, 0.05
# A turn is named when it saves this much, so that a nearly symmetric mark counts as upright.
_TURN_GAIN = 0.02


def explain(
    matcher: Matcher, query: Signatures, marks: Signatures, match: Match, channel: str | None
) -> list[dict[str, Any]]:
    """Each mark's `match` and `scores`. Boxes are shares of each picture's crop."""
    by_outline = matcher.weights.outline_scale * match.outline < match.grid - _OUTLINE_LEAD
    by_tree = (match.tree < _CLOSE_TREE) & (match.grid > _FAR_GRID)
    channels = np.select([by_tree, by_outline], ["tree", "outline"], "grid")
    if channel:
        channels = np.full(len(channels), channel)
    placeless = channels == "tree"
    ours = query.parts[np.where(placeless, 0, match.query_part)]
    theirs = marks.parts[np.where(placeless, marks.starts("parts")[:-1], match.part)]
    degrees, mirrored, skewed = _poses(matcher, ours, theirs)
    columns = {
        "channel": channels,
        "query_part": np.array(KINDS)[ours["kind"]],
        "part": np.array(KINDS)[theirs["kind"]],
        "query_box": ours["box"] * SHARE_STEP,
        "box": theirs["box"] * SHARE_STEP,
        "rotation": np.where(placeless, np.array(None), degrees),
        "mirrored": mirrored & ~placeless,
        "reversed": ours["reversed"] != theirs["reversed"],
        "skewed": skewed & ~placeless,
    }
    reasons = zip(*(column.tolist() for column in columns.values()), strict=True)
    scores = np.stack((match.grid, match.outline, match.tree), 1, dtype=np.float64).round(4)
    return [
        {
            "match": dict(zip(columns, reason, strict=True)),
            "scores": {
                name: score
                for name, score in zip(CHANNELS, row, strict=True)
                if not math.isnan(score)
            },
        }
        for reason, row in zip(reasons, scores.tolist(), strict=True)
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

"""The default preset's distance: the grid, outline and tree channels, fused."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...features.outline import elastic_distances, heights
from ...shapes.parts import KINDS
from ...trees.unordered import WeightedTrees, unordered_distances
from .correlation import Correlator
from .model import Floats, Model
from .signature import NODE_STEP, SHARE_STEP, Signatures

Integers = NDArray[np.int64]

CHANNELS = ("grid", "outline", "tree")
UNRELATED = 2.0  # the distance in a channel that has nothing to compare

_WHOLE, _INSIDE, _GROUP = map(KINDS.index, ("whole", "inside", "group"))
# A mark is a composite in so far as the salience of a device in it rises from here to there.
_PLAIN, _COMPOSITE = 0.6, 0.9
_AS_CLOSE = 0.02


@dataclass(frozen=True)
class Weights:
    """How the channels are fused. docs/matching.md has the formula."""

    turn_cost: float = 0.115  # of a turned or mirrored match, over an upright one
    skew: float = 0.75  # the say of the stretched view where it is the closer; otherwise half
    outline: float = 0.2  # the outline's share of a pair's distance
    outline_scale: float = 1.8  # brings it to the scale of the grid's
    floor: float = 0.6
    part_cost: float = 0.35  # for each part, times its lack of salience
    composite: float = 0.7  # two wholes that each hold a device must agree so much more closely
    rarity_floor: float = 0.37
    rarity: float = 0.34
    softness: float = 8.5  # the lower, the more a query's other parts count beside its best
    tree: float = 0.5  # the most that equal hierarchies take off the score
    tree_reach: float = 0.97
    tree_rarity: float = 0.4


class Match(NamedTuple):
    """Each is (marks,). The parts are the pair that matched best."""

    score: Floats  # lower is closer; see `Matcher.distances`
    query_part: Integers
    part: Integers  # a row of the marks' parts
    grid: Floats
    outline: Floats  # NaN where either part has none
    tree: Floats
    whole: Floats  # the grid distance of the two wholes


class Matcher:
    def __init__(self, model: Model, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()
        self.correlator = Correlator(model.frequencies)

    def match(
        self,
        query: Signatures,
        marks: Signatures,
        whole_only: bool = False,
        best: int | None = None,
        factors: Floats | None = None,
    ) -> Match:
        """Score one mark against many. `factors` multiply the scores: other channels' say.

        Outlines are the costly channel. With `best`, they are aligned only for so many marks,
        which lead without them, and for the last, where callers put the query itself. The rest
        score infinity.
        """
        weights = self.weights
        grid = self._grid_distances(query, marks)
        costs, scales = self._part_terms(query, marks, whole_only)
        starts = marks.starts("parts")[:-1]
        # For each part of the query, the part of each mark that suits it best.
        partner = _least_in_runs((grid + costs) * scales, starts, marks.owners("parts"))
        rows = np.arange(len(grid))[:, None]
        paired, costs, scales = grid[rows, partner], costs[rows, partner], scales[rows, partner]
        tree = tree_distances(query, marks)
        factor = self._tree_factors(query, marks, tree) * (1 if factors is None else factors)

        wanted = np.isfinite(costs)
        kept = np.ones(len(starts), np.bool_)
        if best is not None and best < len(starts):
            rough = self._pooled((paired + costs) * scales) * factor
            kept = rough <= np.partition(rough, best)[best]
            kept[-1] = True
        outline = outline_distances(query, marks, partner, wanted & kept & (weights.outline > 0))
        shares = _share(query, "outline_share")[:, None] * _share(marks, "outline_share")[partner]
        shift = weights.outline * shares * (weights.outline_scale * outline - paired)
        pairs = (paired + np.nan_to_num(shift) + costs) * scales
        best_rows, columns = pairs.argmin(axis=0), np.arange(len(starts))
        # Where the wholes are as close as the best parts, they are the plainer account.
        wholes = (partner[0] == starts) & (paired[0] < paired[best_rows, columns] + _AS_CLOSE)
        leader = np.where(wholes, 0, best_rows), columns
        score = np.where(kept, self._pooled(pairs) * factor, np.inf)
        return Match(
            score,
            leader[0],
            partner[leader],
            paired[leader],
            outline[leader],
            tree,
            grid[0, starts],
        )

    def channel(self, name: str, query: Signatures, marks: Signatures, whole_only: bool) -> Floats:
        """One channel's own distance: for the grid and the outline, that of the best two parts."""
        if name == "tree":
            return tree_distances(query, marks)
        costs = self._costs(query, whole_only)[:, None] + self._costs(marks, whole_only)
        if name == "grid":
            pairs = self._grid_distances(query, marks)
        else:
            everyone = np.broadcast_to(np.arange(len(marks.parts)), costs.shape)
            pairs = outline_distances(query, marks, everyone, np.isfinite(costs))
            costs = costs / self.weights.outline_scale
        best = np.minimum.reduceat(
            np.nan_to_num(pairs + costs, nan=np.inf).min(axis=0), marks.starts("parts")[:-1]
        )
        distances: Floats = np.clip(best, 0, UNRELATED)
        return distances

    @staticmethod
    def distances(match: Match, own_score: float) -> Floats:
        """Scores as distances: 0 for the query's copy, which has `own_score`, and about 1 for
        a stranger. Any other mark keeps a little of its grid distance, and so comes after."""
        distances: Floats = np.maximum(match.score - own_score, 0.05 * match.whole)
        return distances

    def _grid_distances(self, query: Signatures, marks: Signatures) -> Floats:
        upright, turned = self.correlator.cosines(query.parts["grid"], marks.parts["grid"])
        turned = 1 - turned + self.weights.turn_cost
        plain, stretched = np.maximum(np.minimum(1 - upright, turned), 0)
        gain = np.maximum(plain - stretched, 0)
        distances: Floats = (plain + stretched) / 2 - (self.weights.skew - 0.5) * gain
        return distances

    def _part_terms(
        self, query: Signatures, marks: Signatures, whole_only: bool
    ) -> tuple[Floats, Floats]:
        """What is added to the distance of each pair of parts, and what then multiplies it."""
        weights = self.weights
        costs = self._costs(query, whole_only)[:, None] + self._costs(marks, whole_only)
        ours, theirs = (
            (_share(side, "rarity") + weights.rarity_floor) ** -weights.rarity
            for side in (query, marks)
        )
        # Any two devices in rings, or over words, look alike as wholes.
        strictness = 1 + weights.composite * _composite(query)[:, None] * _composite(marks)
        return (costs + weights.floor) / strictness, ours[:, None] * theirs * strictness

    def _costs(self, marks: Signatures, whole_only: bool) -> Floats:
        costs = self.weights.part_cost * (1 - _share(marks, "salience"))
        if whole_only:
            lesser = marks.parts["kind"] != _WHOLE
            lesser[marks.starts("parts")[:-1]] = False
            costs[lesser] = np.inf
        return costs

    def _pooled(self, pairs: Floats) -> Floats:
        """A soft minimum over the query's parts."""
        softness = self.weights.softness
        pooled: Floats = (pairs**-softness).sum(axis=0) ** (-1 / softness)
        return pooled

    def _tree_factors(self, query: Signatures, marks: Signatures, tree: Floats) -> Floats:
        weights = self.weights
        rarities = marks.headers["rarity"].astype(np.float32) * float(query.headers["rarity"][0])
        telling = (rarities * SHARE_STEP**2) ** weights.tree_rarity
        closeness = np.exp(-((tree / weights.tree_reach) ** 2))
        return np.asarray(1 - weights.tree * telling * closeness, np.float32)


def _composite(marks: Signatures) -> Floats:
    """For each whole, how clearly it frames or accompanies a device; 0 for other parts."""
    kinds = marks.parts["kind"]
    devices = _share(marks, "salience") * ((kinds == _INSIDE) | (kinds == _GROUP))
    clearest = np.maximum.reduceat(devices, marks.starts("parts")[:-1])[marks.owners("parts")]
    shares: Floats = np.maximum(clearest - _PLAIN, 0) / (_COMPOSITE - _PLAIN) * (kinds == _WHOLE)
    return shares


def _share(marks: Signatures, field: str) -> Floats:
    shares: Floats = marks.parts[field] * np.float32(SHARE_STEP)
    return shares


def _least_in_runs(values: Floats, starts: Integers, owners: Integers) -> Integers:
    """For each row, the column of the least value in each run of columns."""
    least = np.minimum.reduceat(values, starts, axis=1)
    columns = np.where(values == least[:, owners], np.arange(len(owners)), len(owners))
    return np.minimum.reduceat(columns, starts, axis=1)


def tree_distances(query: Signatures, marks: Signatures) -> Floats:
    return unordered_distances(_trees(query), _trees(marks)).astype(np.float32)


def _trees(marks: Signatures) -> WeightedTrees:
    starts = marks.starts("nodes")
    weights = marks.nodes["weight"].astype(np.float32)
    weights /= np.add.reduceat(weights, starts[:-1])[marks.owners("nodes")]
    vectors = marks.nodes["vector"] * np.float32(NODE_STEP)
    return WeightedTrees(starts, marks.nodes["parent"].astype(np.int32), weights, vectors)


def outline_distances(
    query: Signatures, marks: Signatures, partner: Integers, wanted: NDArray[np.bool_]
) -> Floats:
    """Between query part i and the parts `partner[i]`, where wanted and both have outlines."""
    own = marks.parts["outline"][partner]
    asked = query.parts["outline"][:, None].astype(np.int64)
    wanted = wanted & (own >= 0) & (asked >= 0)
    distances = np.full(partner.shape, np.nan, np.float32)
    if wanted.any():
        theirs = marks.starts("outlines")[marks.owners("parts")[partner]] + own
        # Parts share outlines, so each pair of outlines is aligned once.
        codes, repeats = np.unique(
            (theirs * len(query.outlines) + asked)[wanted], return_inverse=True
        )
        theirs, ours = np.divmod(codes, len(query.outlines))
        needed, places = np.unique(theirs, return_inverse=True)
        distances[wanted] = elastic_distances(
            heights(query.outlines["points"].copy()),
            heights(marks.outlines["points"][needed]),
            np.stack((ours, places), axis=1),
        )[repeats]
    return distances

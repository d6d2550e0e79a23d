"""The shape distance: the grids, outlines and trees of two marks, in one figure.

docs/method.md has the formula. In array shapes, Q counts the query's parts, M the marks, and P
the parts of all the marks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...features.outline import elastic_distances, heights
from ...shapes.kinds import KINDS
from ...trees.unordered import WeightedTrees, unordered_distances
from ..protocol import Floats, Integers
from .correlation import Correlator
from .featureless import bareness, kept_apart
from .lettered import initial_costs, judge_lettering, ramp
from .model import Model
from .signature import NODE_STEP, SHARE_STEP, Signatures, are_reversed, lettered, wholes

_NOTHING_TO_COMPARE = 2.0  # the distance in an aspect that a mark lacks
_WHOLE, _INSIDE, _GROUP = map(KINDS.index, ("whole", "inside", "group"))
# A mark is a composite in so far as the salience of a device in it rises from here to there.
_PLAIN, _COMPOSITE = 0.6, 0.9
_TELLING = 0.18  # the rarity from which a part is more than a plain figure
# Two wholes that are within this of the best two parts are the plainer account of a match.
_AS_CLOSE = 0.02
# A mark keeps this share of the wholes' grid distance, and so comes after the query's copy.
_LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Weights:
    turn_cost: float = 0.115  # of a turned or mirrored match, over an upright one
    skew: float = 0.75  # the say of the stretched view where it is the closer; otherwise half
    outline: float = 0.2  # the outline's share of a pair's distance
    outline_scale: float = 1.8  # brings it to the scale of the grid's
    floor: float = 0.6
    part_cost: float = 0.35  # for each part, times its lack of salience
    backdrop_cost: float = 0.4  # for a plain figure in a mark that has more to show
    composite: float = 1.0  # two wholes that each hold a device must agree so much more closely
    rarity_floor: float = 0.37
    rarity: float = 0.27
    softness: float = 8.5  # the lower, the more a query's other parts count beside its best
    tree: float = 0.5  # the most that equal hierarchies take off the score
    tree_reach: float = 0.97
    tree_rarity: float = 0.4
    framed: float = 1.0  # the trees of two framed devices must agree so much more closely
    bare: float = 0.72  # the least distance by a bare figure alone, which is too far for any grade


# An index of the first release answers as it did then.
FIRST_WEIGHTS = Weights(backdrop_cost=0, composite=0.7, rarity=0.34, bare=0, framed=0)


class Match(NamedTuple):
    """Each is (chosen marks,). The parts are the pair that matched best."""

    distance: Floats
    query_part: Integers
    part: Integers  # a row of the marks' parts
    whole_part: Integers  # the row of the mark's whole
    grid: Floats
    outline: Floats  # NaN where either part has none
    tree: Floats


class Matcher:
    """The terms of the distance."""

    def __init__(self, model: Model, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()
        self.correlator = Correlator(model.frequencies)

    def aspect(self, name: str, query: Signatures, marks: Signatures, whole_only: bool) -> Floats:
        """(M,) the trees' distance, or that of the best two parts' grids or outlines."""
        if name == "tree":
            return tree_distances(query, marks)
        costs = self._costs(query, whole_only)[:, None] + self._costs(marks, whole_only)
        if name == "grid":
            pairs = self.grid_distances(query, marks)
        else:
            everyone = np.broadcast_to(np.arange(len(marks.parts)), costs.shape)
            pairs = outline_distances(query, marks, everyone, np.isfinite(costs))
            costs = costs / self.weights.outline_scale
        best = np.minimum.reduceat(
            np.nan_to_num(pairs + costs, nan=np.inf).min(axis=0), marks.starts("parts")[:-1]
        )
        distances: Floats = np.clip(best, 0, _NOTHING_TO_COMPARE)
        return distances

    def grid_distances(
        self, query: Signatures, marks: Signatures, tree: Floats | None = None
    ) -> Floats:
        """(Q, P). Given the trees' distances, lettering is told from devices."""
        cosines = self.correlator.cosines(query.parts["grid"], marks.parts["grid"])
        upright, turned = (1 - each for each in cosines)
        if tree is not None:
            judge_lettering(upright, turned, query, marks, tree)
        plain, stretched = np.maximum(np.minimum(upright, turned + self.weights.turn_cost), 0)
        gain = np.maximum(plain - stretched, 0)
        distances: Floats = (plain + stretched) / 2 - (self.weights.skew - 0.5) * gain
        return distances

    def part_terms(
        self, query: Signatures, marks: Signatures, whole_only: bool, grid: Floats
    ) -> tuple[Floats, Floats]:
        """(Q, P) what is added to the `grid` distance of two parts, and what then multiplies it."""
        weights = self.weights
        costs = self._costs(query, whole_only)[:, None] + self._costs(marks, whole_only)
        costs += initial_costs(query, marks, grid)
        ours, theirs = (
            (_share(side, "rarity") + weights.rarity_floor) ** -weights.rarity
            for side in (query, marks)
        )
        # Any two devices in rings, or over words, look alike as wholes.
        strictness = 1 + weights.composite * _composite(query)[:, None] * _composite(marks)
        return (costs + weights.floor) / strictness, ours[:, None] * theirs * strictness

    def _costs(self, marks: Signatures, whole_only: bool) -> Floats:
        costs = self.weights.part_cost * (1 - _share(marks, "salience"))
        costs += self.weights.backdrop_cost * _backdrops(marks)
        if whole_only:
            costs[~wholes(marks)] = np.inf
        return costs

    def pooled(self, pairs: Floats) -> Floats:
        """From (Q, M) to (M,): a soft minimum over the query's parts."""
        softness = self.weights.softness
        pooled: Floats = (pairs**-softness).sum(axis=0) ** (-1 / softness)
        return pooled

    def tree_factors(self, query: Signatures, marks: Signatures, tree: Floats) -> Floats:
        """(M,) what a close tree leaves of the score."""
        weights = self.weights
        rarities = marks.headers["rarity"].astype(np.float32) * float(query.headers["rarity"][0])
        telling = (rarities * SHARE_STEP**2) ** weights.tree_rarity
        # The frame is most of a framed mark's tree, and says nothing of the device.
        strictness = 1 + weights.framed * _framed(query) * _framed(marks)
        closeness = np.exp(-((tree * strictness / weights.tree_reach) ** 2))
        return np.asarray(1 - weights.tree * telling * closeness, np.float32)


class Pairing:
    """Each part of a query with the part of each mark that suits it best.

    A distance is what a mark's score exceeds `own_score` by, which is that of the query's copy.
    So the query goes last among the marks, and M counts it too.
    """

    def __init__(
        self, matcher: Matcher, query: Signatures, marks: Signatures, whole_only: bool = False
    ) -> None:
        self.matcher, self.query = matcher, query
        self.marks = marks = Signatures.join([marks, query])
        self._starts = marks.starts("parts")[:-1]  # (M,)
        self._tree = tree_distances(query, marks)
        grid = matcher.grid_distances(query, marks, self._tree)
        costs, scales = matcher.part_terms(query, marks, whole_only, grid)
        self._partner = _least_in_runs((grid + costs) * scales, self._starts, marks.owners("parts"))
        best = np.arange(len(grid))[:, None], self._partner
        self._grid, self._costs, self._scales = grid[best], costs[best], scales[best]  # (Q, M)
        self._least = _LEAST_SHARE * grid[0, self._starts]  # (M,)
        self._bare = bareness(query, matcher.weights.bare)
        self._factors = matcher.tree_factors(query, marks, self._tree)
        self._outline = np.full(self._grid.shape, np.nan, np.float32)  # (Q, M)
        self._aligned = np.zeros(len(self._starts), np.bool_)
        self._pairs = (self._grid + self._costs) * self._scales
        self._scores = matcher.pooled(self._pairs) * self._factors
        self.own_score = float(self._scores[-1])

    def estimates(self) -> Floats:
        """The marks' distances, were there no outlines."""
        estimates = np.maximum(self._scores - self.own_score, self._least)
        return kept_apart(estimates, self._bare, self._pairs, self._grid, self._tree)[:-1]

    def match(self, chosen: Integers) -> Match:
        weights = self.matcher.weights
        chosen = np.append(chosen, len(self._starts) - 1)
        self._align(chosen)
        partner = self._partner[:, chosen]
        grid, outline = self._grid[:, chosen], self._outline[:, chosen]
        shares = _share(self.query, "outline_share")[:, None]
        shares = shares * _share(self.marks, "outline_share")[partner]
        shift = np.nan_to_num(weights.outline * shares * (weights.outline_scale * outline - grid))
        pairs = (grid + shift + self._costs[:, chosen]) * self._scales[:, chosen]
        scores = self.matcher.pooled(pairs) * self._factors[chosen]
        rows, columns, starts = pairs.argmin(axis=0), np.arange(len(chosen)), self._starts[chosen]
        as_wholes = (partner[0] == starts) & (grid[0] < grid[rows, columns] + _AS_CLOSE)
        best = np.where(as_wholes, 0, rows), columns
        distances = np.maximum(scores - scores[-1], self._least[chosen])
        distances = kept_apart(distances, self._bare, pairs, grid, self._tree[chosen])
        found = distances, best[0], partner[best], starts, grid[best], outline[best]
        return Match._make(column[:-1] for column in (*found, self._tree[chosen]))

    def _align(self, chosen: Integers) -> None:
        new = chosen[~self._aligned[chosen]]
        if len(new) and self.matcher.weights.outline:
            self._aligned[new] = True
            self._outline[:, new] = outline_distances(
                self.query, self.marks, self._partner[:, new], np.isfinite(self._costs[:, new])
            )


def _backdrops(marks: Signatures) -> Floats:
    """For each part, how far it is a mere card or disc, on or beside something more telling."""
    rarity = _share(marks, "rarity")
    rarest = np.maximum.reduceat(rarity, marks.starts("parts")[:-1])[marks.owners("parts")]
    plain = ramp(rarity, _TELLING, 0) * (1 - lettered(marks.parts))
    shares: Floats = plain * ramp(rarest - rarity, 0, _TELLING)
    return shares


def _composite(marks: Signatures) -> Floats:
    """For each whole, how clearly it frames or accompanies a device; 0 for other parts."""
    kinds = marks.parts["kind"]
    devices = _share(marks, "salience") * ((kinds == _INSIDE) | (kinds == _GROUP))
    clearest = np.maximum.reduceat(devices, marks.starts("parts")[:-1])[marks.owners("parts")]
    shares: Floats = np.maximum(clearest - _PLAIN, 0) / (_COMPOSITE - _PLAIN) * (kinds == _WHOLE)
    return shares


def _framed(marks: Signatures) -> Floats:
    """(M,) how clearly each mark is a device in a frame."""
    wholes_at, light = marks.starts("parts")[:-1], are_reversed(marks.parts)
    # Mere holes in a solid figure are its own detail.
    inked = (marks.parts["kind"] == _INSIDE) & (light == light[wholes_at][marks.owners("parts")])
    clearest = np.maximum.reduceat(_share(marks, "salience") * inked, wholes_at)
    return ramp(clearest, _PLAIN, _COMPOSITE)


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

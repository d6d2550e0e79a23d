"""The shape distance: the grids, outlines and trees of two marks, in one figure.

docs/method.md has the formula. In array shapes, Q counts the query's parts, M the marks, and P
the parts of all the marks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...features.outline import elastic_distances, heights
from ...trees.unordered import WeightedTrees, unordered_distances
from ..protocol import Floats, Integers
from .correlation import Correlator
from .featureless import bareness, kept_apart
from .lettered import initial_costs, judge_lettering
from .model import Model
from .signature import NODE_STEP, Signatures, share
from .terms import Weights, composite, framed, part_costs

_NOTHING_TO_COMPARE = 2.0  # the distance in an aspect that a mark lacks
# Two wholes that are within this of the best two parts are the plainer account of a match.
_AS_CLOSE = 0.02
# A mark keeps this share of the wholes' grid distance, and so comes after the query's copy.
_LEAST_SHARE = 0.05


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
            return _tree_distances(Signatures.join([marks, query]))[:-1]
        costs = np.add.outer(*(part_costs(s, self.weights, whole_only) for s in (query, marks)))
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
        """(Q, P) what is added to the `grid` distance of two parts, and what then multiplies it.
        The query is the last of the marks."""
        weights, ours = self.weights, np.s_[-len(query.parts) :, None]
        costs, composites = part_costs(marks, weights, whole_only), composite(marks)
        costs = costs[ours] + costs + initial_costs(query, marks, grid)
        scales = (share(marks.parts, "rarity") + weights.rarity_floor) ** -weights.rarity
        # Any two devices in rings, or over words, look alike as wholes.
        strictness = 1 + weights.composite * composites[ours] * composites
        return (costs + weights.floor) / strictness, scales[ours] * scales * strictness

    def pooled(self, pairs: Floats) -> Floats:
        """From (Q, M) to (M,): a soft minimum over the query's parts."""
        softness = self.weights.softness
        pooled: Floats = (pairs**-softness).sum(axis=0) ** (-1 / softness)
        return pooled

    def tree_factors(self, marks: Signatures, tree: Floats) -> Floats:
        """(M,) what a close tree leaves of the score. The query is the last of the marks."""
        weights, rarities, frames = self.weights, share(marks.headers, "rarity"), framed(marks)
        telling = (rarities * rarities[-1]) ** weights.tree_rarity
        # The frame is most of a framed mark's tree, and says nothing of the device.
        strictness = 1 + weights.framed * frames[-1] * frames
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
        self._tree = _tree_distances(marks)
        grid = matcher.grid_distances(query, marks, self._tree)
        costs, scales = matcher.part_terms(query, marks, whole_only, grid)
        self._partner = _least_in_runs((grid + costs) * scales, self._starts, marks.owners("parts"))
        best = np.arange(len(grid))[:, None], self._partner
        self._grid, self._costs, self._scales = grid[best], costs[best], scales[best]  # (Q, M)
        self._least = _LEAST_SHARE * grid[0, self._starts]  # (M,)
        self._bare = bareness(query, matcher.weights.bare)
        self._factors = matcher.tree_factors(marks, self._tree)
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
        shares = share(self.query.parts, "outline_share")[:, None]
        shares = shares * share(self.marks.parts, "outline_share")[partner]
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


def _least_in_runs(values: Floats, starts: Integers, owners: Integers) -> Integers:
    """For each row, the column of the least value in each run of columns."""
    least = np.minimum.reduceat(values, starts, axis=1)
    columns = np.where(values == least[:, owners], np.arange(len(owners)), len(owners))
    return np.minimum.reduceat(columns, starts, axis=1)


def _tree_distances(marks: Signatures) -> Floats:
    """From the last of the marks to each."""
    starts = marks.starts("nodes")
    weights = marks.nodes["weight"].astype(np.float32)
    weights /= np.add.reduceat(weights, starts[:-1])[marks.owners("nodes")]
    vectors = marks.nodes["vector"] * np.float32(NODE_STEP)
    trees = WeightedTrees(starts, marks.nodes["parent"].astype(np.int32), weights, vectors)
    return unordered_distances(trees, trees, len(marks.headers) - 1).astype(np.float32)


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

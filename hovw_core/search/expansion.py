"""Expansion: marks that share a query's neighbourhood move up, so that a whole family is found.

The graph is grown outwards from the query, so the work does not depend on the index's size, and
the query need not be in the index.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..channels.protocol import Floats, unit_rows
from ..index.selection import Keys

NEIGHBOURS = 24  # links from each mark
SEEDS = 45  # the query's nearest, with which the graph starts
_ROUNDS, _GROWTH = 3, 35  # it then grows so many times, by the marks that most flows to
_SCALE_NEIGHBOURS = 12  # their mean distance is a mark's own unit of distance
_BANDWIDTH = 0.5
_RANK_DECAY = 14
_ONE_WAY = 0.3  # the weight of a link that is not returned
_PERSISTENCE = 0.9  # of the flow at each step
_NEAR_COPY = 0.15  # within this distance a mark moves up, whatever its neighbours

Matrix = NDArray[np.float64]


class Neighbours(NamedTuple):
    """Nearest first."""

    keys: Keys
    distances: Floats


def kinship(query: Neighbours, neighbours: Callable[[int], Neighbours]) -> tuple[Keys, Matrix]:
    """The marks around a query, and how far flow from each goes where the query's goes (0 to 1)."""
    keys: list[int] = query.keys[:SEEDS].tolist()
    lists = [query, *map(neighbours, keys)]
    for growth in (*[_GROWTH] * _ROUNDS, 0):
        targets, distances = _table(lists)
        affinities, links = _links(np.array(keys), targets, distances, query)
        flows = unit_rows(_flows(links))
        shared = flows @ flows[0]
        outside, places = np.unique(targets, return_inverse=True)
        inflow = np.bincount(places.ravel(), (shared[:, None] * affinities).ravel())
        inflow[np.isin(outside, keys) | (outside < 0)] = 0
        leaders = np.argsort(-inflow, kind="stable")[:growth]
        new = outside[leaders[inflow[leaders] > 0]].tolist()
        if not new:
            break
        keys += new
        lists += map(neighbours, new)
    return np.array(keys), shared[1:].astype(np.float64)


def expanded_distances(direct: Floats, shared: Matrix) -> Floats:
    """Still 0 for a copy only, and about 1 for an unrelated mark."""
    apart = 1 - np.minimum(shared, 1) + 0.002 * direct
    distances: Floats = (apart * np.minimum(direct / _NEAR_COPY, 1)).astype(np.float32)
    return distances


def _table(lists: list[Neighbours]) -> tuple[Keys, Matrix]:
    """(nodes, NEIGHBOURS) keys and distances. A short list repeats its last distance, with -1."""
    targets = np.full((len(lists), NEIGHBOURS), -1)
    distances = np.ones(targets.shape)
    for row, (keys, found) in enumerate(lists):
        if count := min(len(keys), NEIGHBOURS):
            targets[row, :count] = keys[:count]
            distances[row, :count], distances[row, count:] = found[:count], found[count - 1]
    return targets, distances


def _links(
    keys: Keys, targets: Keys, distances: Matrix, query: Neighbours
) -> tuple[Matrix, Matrix]:
    """The weight of each listed link, and the same as a (nodes, nodes + 1) matrix.

    Node 0 is the query. The last column gathers the links that leave the graph.
    """
    count = len(targets)
    order = np.argsort(keys)
    places = order[np.minimum(np.searchsorted(keys[order], targets), len(keys) - 1)]
    nodes = np.where(keys[places] == targets, places + 1, count)
    scales = distances[:, :_SCALE_NEIGHBOURS].mean(axis=1) + 0.02
    far_scales = np.where(nodes < count, np.append(scales, 0)[nodes], scales[:, None])
    affinities = _affinity(distances, scales[:, None] * far_scales, np.arange(NEIGHBOURS))
    affinities[targets < 0] = 0
    links = np.zeros((count, count + 1))
    np.add.at(links, (np.arange(count)[:, None], nodes), affinities)
    # No mark lists the query, so each seed's link back is put where the query would stand.
    back = query.distances[:SEEDS].astype(np.float64)
    seeds = slice(1, len(back) + 1)
    ranks = (distances[seeds] < back[:, None]).sum(axis=1)
    links[seeds, 0] = _affinity(back, scales[seeds] * scales[0], ranks) * (ranks < NEIGHBOURS)
    return affinities, links


def _affinity(distances: Matrix, scales: Matrix, ranks: NDArray[np.int64]) -> Matrix:
    affinity: Matrix = np.exp(-(distances**2) / (scales * _BANDWIDTH) - (ranks / _RANK_DECAY) ** 2)
    return affinity


def _flows(links: Matrix) -> Matrix:
    """Row i is where flow that starts at node i spends its time."""
    inner, leaving = links[:, :-1], links[:, -1]
    identity = np.eye(len(inner))
    weights = (1 - _ONE_WAY) * np.minimum(inner, inner.T) + _ONE_WAY * np.maximum(inner, inner.T)
    weights += 0.05 * identity  # a node with no links keeps its flow
    degrees = np.sqrt(weights.sum(axis=1) + _ONE_WAY * leaving)
    steps = _PERSISTENCE * weights / np.outer(degrees, degrees)
    return np.asarray(np.linalg.inv(identity - steps), np.float64)

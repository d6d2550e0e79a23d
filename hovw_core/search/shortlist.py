"""The marks worth re-ranking: those that lead in any lane, for any part of the query."""

import numpy as np

from ..channels.shape.lanes import lanes
from ..channels.shape.signature import Signatures
from ..index.entries import VECTOR_LANE, Vectors
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot

# Vectors fetched for each of the query's, as a base and so many more for each hit wanted.
_DEPTHS = {"upright": (20, 1.0), "turned": (20, 1.0), "pieces": (15, 0.5)}
_VECTOR_DEPTH = (30, 2.0)
# A query with few parts looks deeper with each, as if it had this many.
_USUAL_PARTS = 6


def shortlist(
    snapshot: Snapshot,
    query: Signatures,
    own_vectors: dict[str, Vectors],
    k: int,
    allowed: Selection | None,
    whole_only: bool,
) -> Keys:
    """Sorted keys of at least `k` marks, where so many are allowed."""
    everyone = snapshot.keys(allowed)
    asked = lanes(query, snapshot.model) | {VECTOR_LANE + n: v for n, v in own_vectors.items()}
    if whole_only:
        asked |= {lane: asked[lane][query.parts["kind"] == 0] for lane in ("upright", "turned")}
    widening = 1
    while len(everyone) > widening * (100 + 5 * k):
        found = []
        for lane, vectors in asked.items():
            base, per_hit = _DEPTHS.get(lane, _VECTOR_DEPTH)
            few = max(1.0, _USUAL_PARTS / len(vectors)) if lane in ("upright", "turned") else 1.0
            depth = round((base + per_hit * k) * few * widening)
            found.append(snapshot.nearest(lane, vectors, depth, allowed)[1])
        keys = np.unique(np.concatenate(found, axis=None))
        if len(keys := keys[keys > 0]) >= k:
            return keys
        widening *= 4
    return everyone

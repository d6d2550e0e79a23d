"""In a large register many marks have a like name, a like look, or a like relative. No such crowd
may hide the best of the others."""

import numpy as np

from ..channels.protocol import Floats
from .finder import Scored

# The places, from 0, that the best marks have at the worst: by their own distance, and on a ground.
_OWN_PLACES, _GROUND_PLACES = range(4, 10), (3, 6, 9)
_WORTH_A_PLACE = 0.67, 0.55  # the farthest, by look and by name
_NEAREST = 0.3  # that a mark may be moved to, so that it is never taken for a near copy
_AHEAD = 0.0001


def uncrowded(found: Scored, distances: Floats) -> Scored:
    """`distances` are those of `found` once relatives have moved up."""
    claims: list[tuple[int, int]] = []
    if found.grounds is not None:
        for ground, farthest in zip(found.grounds, _WORTH_A_PLACE, strict=True):
            best = zip(np.argsort(ground, kind="stable"), _GROUND_PLACES, strict=False)
            claims += [(at, place) for at, place in best if ground[at] < farthest]
    # These come last, so that no other claim pushes them back.
    claims += zip(range(len(distances)), _OWN_PLACES, strict=False)
    distances = distances.copy()
    for at, place in claims:
        if (distances < distances[at]).sum() > place:
            ahead = max(np.partition(distances, place)[place] - _AHEAD, _NEAREST)
            distances[at] = min(ahead, distances[at])
    return found.moved_to(distances.round(5))

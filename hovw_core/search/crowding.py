"""In a large register many marks have a like name, or a like look. Neither crowd may hide the
best of the other."""

import numpy as np

from .finder import Scored

# The places, from 0, that the best three marks by look reach at the worst; and so by name.
_PLACES = 3, 6, 9
_WORTH_A_PLACE = 0.67, 0.55  # the farthest, by look and by name
_NEAREST = 0.3  # that a mark may be moved to, so that it is never taken for a near copy
_AHEAD = 0.0001


def uncrowded(found: Scored) -> Scored:
    if found.grounds is None:
        return found
    distances = found.distances.copy()
    for ground, farthest in zip(found.grounds, _WORTH_A_PLACE, strict=True):
        for at, place in zip(np.argsort(ground, kind="stable"), _PLACES, strict=False):
            if ground[at] < farthest and (distances < distances[at]).sum() > place:
                ahead = max(np.partition(distances, place)[place] - _AHEAD, _NEAREST)
                distances[at] = min(ahead, distances[at])
    return found.moved_to(distances.round(5))

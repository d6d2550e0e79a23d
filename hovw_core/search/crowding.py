"""In a large register many marks have a like name, or a like look. Neither crowd may hide the
best of the other."""

import numpy as np

from .finder import Scored

# The places, from 0, that the best three marks by look reach at the worst; and so by name.
_PLACES = 3, 6, 9
_WORTH_A_PLACE = 0.67  # about the distance up to which a mark is graded "some likeness"
_NEAREST = 0.3  # that a mark may be moved to, so that it is never taken for a near copy
_AHEAD = 0.0001


def uncrowded(found: Scored) -> Scored:
    for ground in () if found.grounds is None else range(len(found.grounds)):
        for rank, place in enumerate(_PLACES):
            assert found.grounds is not None
            if place >= len(found.keys):
                break
            at = np.argsort(found.grounds[ground], kind="stable")[rank]
            if at > place and found.grounds[ground, at] < _WORTH_A_PLACE:
                distances = found.distances.copy()
                distances[at] = min(max(distances[place] - _AHEAD, _NEAREST), distances[at])
                found = found.moved_to(distances)
    return found

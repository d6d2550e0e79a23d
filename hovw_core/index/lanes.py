"""The best rows among all the segments of a lane."""

import numpy as np

from ..channels.protocol import Probe
from .segments import Scored, SegmentFile, best_rows, joined, scores_of
from .selection import Selection

EXACT_MARKS = 5000  # the vectors of so few allowed marks are gathered and all compared


def nearest(files: list[SegmentFile], probe: Probe, allowed: Selection | None) -> Scored:
    """The highest scores, and their marks' keys.

    Both are (queries, depth), best first, padded with -inf and -1. A mark with several rows
    may appear several times.
    """
    lane, depth, wanted = probe
    files = [file for file in files if allowed is None or file.share(allowed)]
    if allowed and len(allowed) <= EXACT_MARKS and any(file.segment.trained for file in files):
        if lane not in allowed.lanes:
            allowed.lanes[lane] = joined([file.gather(allowed) for file in files])
        rows, keys = allowed.lanes[lane]
        return best_rows(scores_of(wanted, rows), keys, depth)
    found = [file.search(wanted, depth, allowed) for file in files]
    if len(found) == 1:
        return found[0]
    nothing = np.empty((1 if callable(wanted) else len(wanted), 0), np.int64)
    scores, owners = zip(*found, (nothing.astype(np.float32), nothing), strict=True)
    return best_rows(np.hstack(scores), np.hstack(owners), depth)

"""What lettering changes in the shape's distance. Names are the wording channel's business.

Any two lines of type fill a grid in much the same way, so only a near copy of a line counts.
"""

import numpy as np

from ...shapes.kinds import KINDS
from ..protocol import Floats
from .signature import SHARE_STEP, Rows, Signatures, lettered

_INITIAL = KINDS.index("initial")
# A part is words in so far as its lettered share rises from here to there.
_FIGURE, _WORDS = 0.35, 0.9
# In units of two parts' rarity: the grid distance of a copy, upright and turned, and what each
# unit beyond that adds. The more ordinary a line is, the nearer its copy must be.
_COPY, _TURNED_COPY, _STRICTNESS, _MOST_ADDED = 0.15, 0.25, 1.4, 0.7
# The grid distance of a line and its letters moved about, for each unit of the trees'.
_SCATTERED = 0.8
# An initial may match a monogram, which is a device, but never another word's initial.
_ONE_INITIAL, _TWO_INITIALS = 0.08, 1.0
_COPY_OF_WHOLE = 0.01, 0.04  # the grid distance over which two wholes cease to be copies


def judge_lettering(
    upright: Floats, turned: Floats, query: Signatures, marks: Signatures, tree: Floats
) -> None:
    """Adjust (views, Q, P) grid distances in place, given the (M,) distances of the trees."""
    ours, theirs = _wordiness(query.parts), _wordiness(marks.parts)
    if ours.any():
        rarity = query.parts["rarity"][:, None].astype(np.float32) + marks.parts["rarity"]
        rarity = rarity * np.float32(SHARE_STEP / 2) + 0.01
        strictness = _STRICTNESS * ours[:, None] * theirs
        for distances, copy in ((upright, _COPY), (turned, _TURNED_COPY)):
            beyond = np.maximum(distances / rarity - copy, 0)
            distances += np.minimum(strictness * beyond, _MOST_ADDED)
    # Letters are no parts, so only the tree can find a word whose letters were moved about.
    first = marks.starts("parts")[:-1]
    both_lines = ramp(ours[0] * theirs[first], _WORDS, 1)
    wordiness = np.maximum(ours[0], theirs[first]) * (1 - both_lines)
    scattered = np.where(wordiness > 0, _SCATTERED * tree + 1 - wordiness, np.inf)
    upright[:, 0, first] = np.minimum(upright[:, 0, first], scattered)


def initial_costs(query: Signatures, marks: Signatures, grid: Floats) -> Floats:
    """(Q, P). A copy pays nothing: distances start from its score, which nothing may undercut."""
    costs = np.array([0, _ONE_INITIAL, _TWO_INITIALS], np.float32)
    ours, theirs = ((side.parts["kind"] == _INITIAL).view(np.uint8) for side in (query, marks))
    unlike = ramp(grid[0, marks.starts("parts")[:-1]], *_COPY_OF_WHOLE)[marks.owners("parts")]
    paired: Floats = costs[ours[:, None] + theirs] * unlike
    return paired


def ramp(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, and 1 from `high` on."""
    shares: Floats = np.minimum(np.maximum((values - low) / (high - low), 0), 1)
    return shares


def _wordiness(parts: Rows) -> Floats:
    return ramp(lettered(parts), _FIGURE, _WORDS)

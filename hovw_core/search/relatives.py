"""The cheap form of expansion: marks that look like the best hits move up behind them."""

import numpy as np

from ..channels.protocol import Floats
from .finder import Finder, Query, Scored
from .fusion import UNRELATED
from .options import DUPLICATE_DISTANCE
from .scoring import Candidates

AMONG = 8  # hits by look, of which the first few that are no mere copies are the examples
MOVABLE = 120  # hits

_EXAMPLES = 4
_TRUSTED, _UNTRUSTED = 0.55, 0.85  # distances between which an example's weight falls to 0
_BEHIND = 0.001
_OWN_SHARE = 0.4  # of the example's distance, in that of a mark which is reached through it


def with_relatives(finder: Finder, query: Query, found: Scored, best: Scored) -> Floats:
    """The distances of `found`. `best` are the whole index's hits, whatever the filter."""
    examples = np.arange(len(best.keys))
    if best.grounds is not None:  # A hit by its words says nothing of what the query looks like.
        look, name = best.grounds
        examples = examples[(look < _UNTRUSTED) & (look < name)]
    own = best.distances[examples[:AMONG]]
    examples = examples[:AMONG][(own >= DUPLICATE_DISTANCE) & (own < _UNTRUSTED)][:_EXAMPLES]
    keys, direct = found.keys[:MOVABLE], found.distances[:MOVABLE]
    if not (len(examples) and len(keys)):
        return found.distances
    candidates = Candidates(finder.snapshot, keys)
    entries = finder.snapshot.entries(best.keys[examples], pictures=False)
    others = (Query(entry.descriptors[:1], query.looks, query.aim) for entry in entries)
    # Further pages come after all the first ones.
    apart = np.array([finder.estimates(other, candidates)[: len(keys)] for other in others])
    apart[best.keys[examples, None] == keys] = np.nan
    nearer = moved(direct, best.distances[examples], apart)
    return np.append(nearer, found.distances[MOVABLE:])


def moved(direct: Floats, examples: Floats, apart: Floats) -> Floats:
    """From the query's distances to some marks and to the examples, and the (examples, marks)
    distances between those, or NaN. No mark moves back, or past the examples that it follows."""
    own = examples[:, None]
    trust = np.interp(own, (_TRUSTED, _UNTRUSTED), (1, 0)) * ~np.isnan(apart)
    through = (1 - _OWN_SHARE) * np.nan_to_num(apart, nan=UNRELATED) + _OWN_SHARE * own
    gains = np.maximum(direct - np.maximum(through, own + _BEHIND), 0)
    gain = (trust * gains).sum(axis=0) / np.maximum(trust.sum(axis=0), 1)
    return np.asarray(direct - gain, np.float32).round(5)

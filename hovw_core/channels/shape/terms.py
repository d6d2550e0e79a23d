"""The weights of the shape distance, and what each part brings to it whatever its partner."""

from dataclasses import dataclass

import numpy as np

from ...shapes.kinds import KINDS
from ..protocol import Floats
from .lettered import ramp
from .signature import Signatures, are_reversed, lettered, share, wholes

_WHOLE, _INSIDE, _GROUP = map(KINDS.index, ("whole", "inside", "group"))
# A mark is a composite in so far as the salience of a device in it rises from here to there.
_PLAIN, _COMPOSITE = 0.6, 0.9
_TELLING = 0.18  # the rarity from which a part is more than a plain figure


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


def minor_costs(marks: Signatures, weights: Weights) -> Floats:
    """(P,) for being less than all of its mark."""
    return weights.part_cost * (1 - share(marks.parts, "salience"))


def part_costs(marks: Signatures, weights: Weights, whole_only: bool) -> Floats:
    costs = minor_costs(marks, weights) + weights.backdrop_cost * _backdrops(marks)
    if whole_only:
        costs[~wholes(marks)] = np.inf
    return costs


def _backdrops(marks: Signatures) -> Floats:
    """For each part, how far it is a mere card or disc, on or beside something more telling."""
    rarity = share(marks.parts, "rarity")
    rarest = np.maximum.reduceat(rarity, marks.starts("parts")[:-1])[marks.owners("parts")]
    plain = ramp(rarity, _TELLING, 0) * (1 - lettered(marks.parts))
    shares: Floats = plain * ramp(rarest - rarity, 0, _TELLING)
    return shares


def composite(marks: Signatures) -> Floats:
    """For each whole, how clearly it frames or accompanies a device; 0 for other parts."""
    kinds = marks.parts["kind"]
    devices = share(marks.parts, "salience") * ((kinds == _INSIDE) | (kinds == _GROUP))
    clearest = np.maximum.reduceat(devices, marks.starts("parts")[:-1])[marks.owners("parts")]
    shares: Floats = np.maximum(clearest - _PLAIN, 0) / (_COMPOSITE - _PLAIN) * (kinds == _WHOLE)
    return shares


def framed(marks: Signatures) -> Floats:
    """(M,) how clearly each mark is a device in a frame."""
    wholes_at, light = marks.starts("parts")[:-1], are_reversed(marks.parts)
    # Mere holes in a solid figure are its own detail.
    inked = (marks.parts["kind"] == _INSIDE) & (light == light[wholes_at][marks.owners("parts")])
    clearest = np.maximum.reduceat(share(marks.parts, "salience") * inked, wholes_at)
    return ramp(clearest, _PLAIN, _COMPOSITE)

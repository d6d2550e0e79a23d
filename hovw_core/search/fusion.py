"""From the channels' distances to one distance, and to its chance.

The weights and the tables of chances are in fusion.json, which benchmarks/fusion.py fits. They are
used only here, so fitting them again leaves every index as it is.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ..channels.chances import Chances, Table
from ..channels.protocol import Floats
from ..channels.vectors import PREFIX
from ..index.snapshot import Snapshot

FITTED = Path(__file__).with_name("fusion.json")
SHAPE = "shape"

Distances = Mapping[str, Floats]  # by channel, each (marks,), and NaN where a mark lacks it

_UNRELATED = 1.0  # the distance of a mark that lacks one of the channels that others have


@cache
def fitted() -> dict[str, Any]:
    data: dict[str, Any] = orjson.loads(FITTED.read_bytes())
    return data


class Fusion:
    def __init__(self, snapshot: Snapshot) -> None:
        chosen = {PREFIX + name: weight for name, weight in snapshot.settings["vectors"].items()}
        weights = fitted()["weights"] | chosen
        self.weights: dict[str, float] = {
            name: weights.get(name, float(name.startswith(PREFIX))) for name in snapshot.channels
        }
        self._shape_chances: Chances | None = None
        if SHAPE in snapshot.channels:  # a model of the user's own brings its own table
            table = fitted()["shape_chances"].get(snapshot.state.model, snapshot.model.chances)
            self._shape_chances = Chances(*np.array(table))

    def distances(self, found: Distances, floor: float) -> Floats:
        """Other channels multiply the shape's score, which is its distance above `floor`. Without
        a shape they are averaged. NaN for a mark that has none of the channels."""
        if len(found) == 1:
            return next(iter(found.values()))
        filled = {name: np.nan_to_num(each, nan=_UNRELATED) for name, each in found.items()}
        if SHAPE in filled:
            fused = (filled[SHAPE] + floor) * self._factors(filled) - floor * self._least(filled)
        else:
            fused = np.average([*filled.values()], 0, [self.weights[name] for name in filled])
        return np.where(np.isnan([*found.values()]).all(axis=0), np.nan, fused).astype(np.float32)

    def chances(self, fused: Floats, usual: Distances, floor: float) -> Table | None:
        """The share of unrelated marks that come as close, if there is a shape to go by.

        No table can know the user's vectors. So `usual`, the query's distances to a sample of the
        index, shows how far their factor follows the shape's score, and how it scatters beside.
        """
        if self._shape_chances is None or SHAPE not in usual:
            return None
        if len(usual) == 1:
            return self._shape_chances.of(fused)
        filled = {name: np.nan_to_num(each, nan=_UNRELATED) for name, each in usual.items()}
        scores, factors = np.log(filled[SHAPE] + floor), np.log(self._factors(filled))
        apart = scores - scores.mean()
        slope = max(0.0, apart @ factors / (apart @ apart + 1e-6))
        totals = np.log(fused + floor * self._least(filled))[:, None] - (factors - slope * scores)
        chances: Table = self._shape_chances.of(np.exp(totals / (1 + slope)) - floor).mean(axis=1)
        return chances

    def _factors(self, found: Distances) -> Any:
        factors: Any = 1.0
        for name, distances in found.items():
            if name != SHAPE:
                factors = factors * ((1 + distances) / 2) ** self.weights[name]
        return factors

    def _least(self, found: Distances) -> float:
        """The factor of a copy."""
        return float(self._factors(dict.fromkeys(found, np.zeros((), np.float32))))

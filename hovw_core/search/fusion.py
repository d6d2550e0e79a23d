"""From the channels' distances to one distance, and to its chance, as in docs/method.md.

The weights and the tables of chances are in fusion.json, which benchmarks/fusion.py fits. They are
used only here, so fitting them again leaves every index as it is.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ..channels.chances import Chances, Table
from ..channels.protocol import Floats
from ..channels.vectors import PREFIX
from ..index.snapshot import Snapshot
from .options import DUPLICATE_DISTANCE

FITTED = Path(__file__).with_name("fusion.json")
SHAPE, WORDING, DEEP, DESCRIPTION = "shape", "wording", "deep", "description"
# The tables of chances for several channels together.
BOTH, SHAPE_AND_DEEP, ALL = "both", "shape and deep", "all"

Distances = Mapping[str, Floats]  # by channel, each (marks,), and NaN where a mark lacks it

UNRELATED = 1.0  # the distance of a mark that lacks a channel which others have
_SETBACK = 0.3
NOTABLE = 0.02  # the chance under which a ground is named beside a stronger one


@dataclass(frozen=True)
class Either:
    """A mark is close by its look or by its name, and closer by both. Each ground's distance grows
    a little with the other's, and the smaller counts. So only a copy of the picture is at 0."""

    look: float
    name_beside_look: float
    look_beside_name: float

    def grounds(self, look: Floats, name: Floats) -> tuple[Floats, Floats]:
        by_look = look * (self.look + self.name_beside_look * np.minimum(name, UNRELATED))
        by_name = name + self.look_beside_name * np.minimum(look, UNRELATED)
        return np.asarray(by_look, np.float32), np.asarray(by_name, np.float32)

    def __call__(self, look: Floats, name: Floats) -> Floats:
        return np.minimum(*self.grounds(look, name))


@dataclass(frozen=True)
class WithDeep:
    """The deep distance, and what the look and the name add to it. Each of those adds less where
    it is close, and the same wherever it is beyond its reach, as it then tells nothing."""

    look: float
    look_knee: float
    look_reach: float
    name: float
    name_reach: float

    def __call__(self, look: Floats, name: Floats, deep: Floats) -> Floats:
        by_look = self.look * np.log1p(np.minimum(look, self.look_reach) / self.look_knee)
        by_name = self.name * np.minimum(name, self.name_reach)
        return np.asarray(deep + by_look + by_name, np.float32)


@dataclass(frozen=True)
class Fitted:
    weights: dict[str, float]
    either: Either
    with_deep: WithDeep
    model: str  # the hash of the model that the shape's chances were counted with
    chances: dict[str, Chances]


@cache
def fitted() -> Fitted:
    data = orjson.loads(FITTED.read_bytes())
    chances = {name: Chances(*np.array(table)) for name, table in data["chances"].items()}
    rules = Either(**data["either"]), WithDeep(**data["with_deep"])
    return Fitted(data["weights"], *rules, data["model"], chances)


class Fusion:
    """As one index has it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.fitted = fitted()
        chosen = {PREFIX + name: weight for name, weight in snapshot.settings["vectors"].items()}
        weights = self.fitted.weights | chosen
        self.weights: dict[str, float] = {
            name: weights.get(
                name, float(name.startswith(PREFIX) or name == snapshot.preset.channel)
            )
            for name in snapshot.channels
        }
        if DEEP in self.weights:
            self.weights[DEEP] = chosen.get(PREFIX + DEEP, self.weights[DEEP])
        self.shape_chances = self.fitted.chances[SHAPE]
        if SHAPE in snapshot.channels and snapshot.state.model != self.fitted.model:
            self.shape_chances = Chances(*snapshot.model.chances)


class Blend:
    """The fusion of the channels that one query has.

    All but the wording and the deep channel make up the look. `floor` is the shape's score for a
    copy, and `usual` gives the query's distances to a sample of the index.
    """

    def __init__(
        self,
        fusion: Fusion,
        channels: Collection[str],
        floor: float,
        usual: Callable[[], Distances],
    ) -> None:
        self._fusion, self._floor, self._usual = fusion, floor, usual
        self._looks = [name for name in channels if name not in (WORDING, DEEP)]
        self._named, self._deep = WORDING in channels, DEEP in channels
        self._chances = fusion.fitted.chances

    def distances(self, found: Distances) -> Floats:
        """NaN for a mark that has none of the channels. With wording or the deep channel, a
        distance has the same chance as that distance has between shapes."""
        scale = self._chances[SHAPE]
        if len(found) == 1 and not self._looks:
            ((name, alone),) = found.items()
            fused = self._chances[name].onto(scale, alone)
        elif self._named:
            either = self._fusion.fitted.either(*self.on_one_scale(found))
            fused = self._chances[BOTH].onto(scale, either)
        else:
            fused = self.on_one_scale(found)[0] if self._deep else self._look(found)
        if self._deep and len(found) > 1:
            fused = np.where(np.isnan(found[DEEP]), fused, self._with_deep(found, fused))
        return np.where(np.isnan([*found.values()]).all(axis=0), np.nan, fused).astype(np.float32)

    def chances(self, fused: Floats) -> Table | None:
        """The share of unrelated marks that come as close. Vectors alone have no such figure."""
        table = self._chances[SHAPE] if self._named or self._deep else self._look_chances
        return table and table.of(fused)

    def grounds(self, found: Distances) -> list[list[str]] | None:
        """For each mark, the channels that make it a hit, the strongest first."""
        if not (self._named or self._deep):
            return None
        scale = self._chances[SHAPE]
        look, name = self.on_one_scale(found)
        lacking = np.full_like(look, np.nan)
        deep = self._chances[DEEP].onto(scale, found.get(DEEP, lacking))
        look_source = np.fmin.reduce([lacking, *(found[each] for each in self._looks)])
        lacks = np.isnan([look_source, found.get(WORDING, lacking), deep])
        strengths = np.where(lacks, np.inf, [*self._fusion.fitted.either.grounds(look, name), deep])
        notable = ~lacks & (scale.of(np.array([look, name, deep])) < NOTABLE)
        names = SHAPE, WORDING, DEEP
        return [
            [names[first], *(names[each] for each in others if counts[each])]
            for (first, *others), counts in zip(
                strengths.argsort(axis=0, kind="stable").T.tolist(), notable.T.tolist(), strict=True
            )
        ]

    def on_one_scale(self, found: Distances) -> tuple[Floats, Floats]:
        """The distances by look and by name, each as the shape distance of the same chance."""
        scale, lacking = self._chances[SHAPE], np.full_like(next(iter(found.values())), np.nan)
        look = self._look(found) if self._looks else lacking
        if self._look_chances and self._look_chances is not scale:
            look = self._look_chances.onto(scale, look)
        name = self._chances[WORDING].onto(scale, found.get(WORDING, lacking))
        return np.nan_to_num(look, nan=UNRELATED), np.nan_to_num(name, nan=UNRELATED)

    def _with_deep(self, found: Distances, without: Floats) -> Floats:
        """The network is lost on a mark that is turned or rearranged, and sees no given wording.
        So it can move a close mark back only a little, and a near copy not at all."""
        look, name = self.on_one_scale(found)
        deep = np.maximum(1 - self._fusion.weights[DEEP] * (1 - found[DEEP]), 0)
        table = self._chances[ALL if self._named else SHAPE_AND_DEEP]
        fused = table.onto(self._chances[SHAPE], self._fusion.fitted.with_deep(look, name, deep))
        farthest = without + _SETBACK * np.maximum(without - DUPLICATE_DISTANCE, 0)
        return np.asarray(np.fmin(fused, farthest), np.float32)

    def _look(self, found: Distances) -> Any:
        """Other channels multiply the shape's score. Without a shape they are averaged."""
        if len(self._looks) == 1:
            return found[self._looks[0]]
        filled = {name: np.nan_to_num(found[name], nan=UNRELATED) for name in self._looks}
        if SHAPE not in filled:
            return np.average([*filled.values()], 0, [self._fusion.weights[n] for n in filled])
        return (filled[SHAPE] + self._floor) * self._factors(filled) - self._copy_score

    def _factors(self, found: Mapping[str, Any]) -> Any:
        factors: Any = 1.0
        for name in self._looks:
            if name != SHAPE:
                factors = factors * ((1 + found[name]) / 2) ** self._fusion.weights[name]
        return factors

    @property
    def _copy_score(self) -> float:
        return self._floor * float(self._factors(dict.fromkeys(self._looks, 0.0)))

    @cached_property
    def _look_chances(self) -> Chances | None:
        """No table can know the user's vectors. So the sample shows how far their factor follows
        the shape's score, and how it scatters about that."""
        table = self._fusion.shape_chances
        if SHAPE not in self._looks or len(self._looks) == 1:
            return table if SHAPE in self._looks else None
        usual = {name: np.nan_to_num(each, nan=UNRELATED) for name, each in self._usual().items()}
        scores, factors = np.log(usual[SHAPE] + self._floor), np.log(self._factors(usual))
        apart = scores - scores.mean()
        slope = max(0.0, apart @ factors / (apart @ apart + 1e-6))
        scatter = factors - slope * scores
        fused = np.linspace(0, 1.2 * table.distances[-1], len(table.distances))
        shapes = np.exp((np.log(fused + self._copy_score)[:, None] - scatter) / (1 + slope))
        return Chances(fused, table.of(shapes - self._floor).mean(axis=1))

"""The lighter neural channel: DINOv2 on drawings of a mark's whole and its main parts."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...params import DEEP_VECTOR, DINOV2_SETTING
from ...presets import Preset
from ...records.schema import Record
from ..protocol import Floats, Setup, unit_rows
from ..vectors import PREFIX, OwnVectors, pack

if TYPE_CHECKING:
    from ..shape.model import Projection
    from .views import Grey

KIND = "deep"
PATCH = 14
SIDE = 8 * PATCH  # a quarter of the usual cost, and enough for flat shapes

_MAX_VIEWS = 3
_MIN_SALIENCE = 0.7


class Dinov2(OwnVectors):
    """A record's `vectors.deep`, which is made from its shapes where it is missing."""

    name = PREFIX + DEEP_VECTOR
    aspects = (DEEP_VECTOR,)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.source: str = setup.settings[DINOV2_SETTING]

    @classmethod
    def belongs(cls, preset: Preset, settings: Mapping[str, Any]) -> bool:
        return DINOV2_SETTING in settings

    def prepare(self) -> None:
        _network(self.source, SIDE)

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        """A unit vector for each view."""
        found = super().describe(records)
        for number, record in enumerate(records):
            if found[number] is None and "stage" in record:
                rows = np.array([features(self.source, view) for view in draw_views(record)])
                found[number] = pack(unit_rows(_whitening()(rows)).astype(np.float64).round(4))
        return found


def draw_views(record: Record) -> list["Grey"]:
    from ...shapes.parts import read_parts
    from .views import drawn

    whole, *others = read_parts(record)
    main = [part for part in others if part.salience >= _MIN_SALIENCE]
    return [drawn(part, SIDE) for part in [whole, *main][:_MAX_VIEWS]]


def features(source: str, view: "Grey") -> Floats:
    """The class token, and then the mean of the patch tokens."""
    from .views import patches_of

    patches = patches_of(view, len(view) // PATCH)
    ((tokens,),) = _network(source, len(view)).run(None, {"patches": patches})
    return np.append(tokens[0], tokens[1:].mean(axis=0))


@cache
def _network(source: str, side: int) -> Any:
    from .sessions import has_gpu, opened
    from .sources import DINOV2, Weights

    def convert() -> bytes:
        from .conversion import dinov2

        return dinov2(Weights(DINOV2, source), side // PATCH)

    return opened(f"dinov2-{side}", convert, has_gpu())


@cache
def _whitening() -> "Projection":
    from ...runtime.modelfile import load_arrays
    from ..shape.model import Projection

    arrays = load_arrays(KIND, Path(__file__).with_name("dinov2.model").read_bytes())
    return Projection(arrays["mean"], arrays["matrix"])

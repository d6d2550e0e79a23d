"""The shape channel. Its grid, outline and tree share the pairing of parts."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...params import ShapeParams
from ...records.schema import Record
from ...records.staging import DESCRIBING_FIELDS
from ..protocol import Aim, Channel, Comparison, Keys, Probe, Setup

if TYPE_CHECKING:
    from .matcher import Matcher
    from .signature import Signatures
    from .terms import Weights

# Rows fetched for each of the query's: a base, and so many more for each hit that is wanted.
_DEPTHS = {"upright": (20, 1.0), "turned": (20, 1.0), "pieces": (15, 0.5)}
# A query with few parts looks deeper with each, as if it had this many.
_USUAL_PARTS = 6


class Shape(Channel["Signatures"]):
    """The descriptor is the signature that the words stage makes. Imports are late, since the
    binarize stage loads every channel."""

    name = "shape"
    version = 2  # the first took letters for devices, and cards for marks
    aspects = ("grid", "outline", "tree")
    record_fields = DESCRIBING_FIELDS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.model = setup.model

    @cached_property
    def weights(self) -> "Weights":
        from .terms import FIRST_WEIGHTS, Weights

        return FIRST_WEIGHTS if self.version == 1 else Weights()

    @cached_property
    def matcher(self) -> "Matcher":
        from .matcher import Matcher

        return Matcher(self.model, self.weights)

    def staging(self) -> dict[str, Any]:
        if self.version > 1:
            return {}
        shapes = ShapeParams(letters_as_devices=True)
        return {"shapes": shapes, "model": self.model.as_first_released}

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        from .signature import pack

        return [pack(record) if "stage" in record else None for record in records]

    def fields(self, descriptor: bytes) -> Record:
        from .signature import unpack

        return {"stage": "tree", **unpack(descriptor)}

    def read(self, descriptors: Sequence[bytes]) -> "Signatures":
        from .signature import Signatures

        return Signatures.read(descriptors)

    def keys(self, descriptors: Sequence[bytes]) -> dict[str, Keys]:
        from .lanes import lanes
        from .terms import minor_costs

        marks = self.read(descriptors)
        of_parts, of_marks = marks.owners("parts"), np.arange(len(descriptors))
        # A part that counts for less is shorter, so that it does not crowd out better matches.
        lengths = 1 - minor_costs(marks, self.weights)[:, None] * (self.version > 1)
        return {
            lane: Keys(rows, of_marks) if lane == "pieces" else Keys(rows * lengths, of_parts)
            for lane, rows in lanes(marks, self.model).items()
        }

    def probes(self, query: bytes, k: int, aim: Aim) -> list[Probe]:
        from .lanes import lanes
        from .signature import wholes

        mark, probes = self.read([query]), []
        for lane, rows in lanes(mark, self.model).items():
            base, per_hit = _DEPTHS[lane]
            depth = base + per_hit * k
            if lane != "pieces":
                rows = rows[wholes(mark)] if aim.whole_only else rows
                depth *= max(1.0, _USUAL_PARTS / len(rows))
            probes.append(Probe(lane, round(depth), rows))
        return probes

    def compare(self, query: bytes, marks: "Signatures", aim: Aim) -> Comparison:
        from .comparison import AspectComparison, ShapeComparison

        ours = self.read([query])
        if aim.aspect:
            return AspectComparison(self.matcher, ours, marks, aim.whole_only, aim.aspect)
        return ShapeComparison(self.matcher, ours, marks, aim.whole_only)

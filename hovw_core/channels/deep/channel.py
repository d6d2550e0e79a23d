"""The deep channel: SigLIP 2 on a mark's picture, and searching that by description."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...params import DEEP_VECTOR, SIGLIP_SETTING
from ...presets import Preset
from ...records.schema import Record
from ..protocol import Aim, Channel, Comparison, Floats, Keys, Probe, Setup, unit_rows
from ..vectors import checked_vector

NAMING, DRAWING = 448, 320  # numbers in the two halves of a vector

_LEVELS = 320  # to 1; a component is hardly ever over 0.4
_DEPTH, _DEPTH_PER_HIT = 150, 5
# The second half's share in a distance, for a query that is lettered and for one that is not.
_BESIDE_LETTERING, _FOR_A_DEVICE = 0.05, 0.55
_IN_DOUBT = 0.1, 0.7  # results of the test for lettering, between which the share changes
_TEXT_GAIN = 1.1  # a text is never as near to a picture as another picture can be


class Deep(Channel[Floats]):
    """The descriptor is a byte for each number of `vectors.deep`. Imports are late, since the
    binarize stage loads every channel."""

    name = "deep"
    aspects = (f"vector:{DEEP_VECTOR}",)
    vector = DEEP_VECTOR
    sees_picture = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.source: str = setup.settings[SIGLIP_SETTING]

    @classmethod
    def belongs(cls, preset: Preset, settings: Mapping[str, Any]) -> bool:
        return SIGLIP_SETTING in settings

    def prepare(self) -> None:
        from .siglip import vision

        vision(self.source)

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        return [
            None if vector is None else _packed(vector) for vector in map(self._vector, records)
        ]

    def fields(self, descriptor: bytes) -> Record:
        return {"vectors": {DEEP_VECTOR: np.frombuffer(descriptor, np.int8)[None] / _LEVELS}}

    def read(self, descriptors: Sequence[bytes]) -> Floats:
        """(marks, numbers), with each half at length 1."""
        return np.hstack([*map(unit_rows, np.hsplit(_levels(descriptors), [NAMING]))])

    def keys(self, descriptors: Sequence[bytes]) -> dict[str, Keys]:
        """Only the signs, which are scanned whole: vectors so even have no clusters to go by."""
        signs = np.packbits(_levels(descriptors) > 0, axis=1)
        return {self.stored_as: Keys(signs, np.arange(len(signs)))}

    def probes(self, query: bytes, k: int, aim: Aim) -> list[Probe]:
        from .signs import agreement

        scan = partial(agreement, self._wanted(query))
        return [Probe(self.stored_as, _DEPTH + _DEPTH_PER_HIT * k, scan)]

    def compare(self, query: bytes, marks: Floats, aim: Aim) -> Comparison:
        return Comparison(self.name, np.maximum(1 - marks @ self._wanted(query), 0).round(5))

    def _wanted(self, query: bytes) -> Floats:
        """What a mark's vector is multiplied by."""
        from .siglip import statistics

        naming, drawing = np.split(self.read([query])[0], [NAMING])
        lettered = np.append(drawing, 1) @ statistics().lettering
        share = float(np.interp(lettered, _IN_DOUBT, (_FOR_A_DEVICE, _BESIDE_LETTERING)))
        return np.append((1 - share) * naming, share * drawing)

    def _vector(self, record: Record) -> Floats | None:
        """One of another length is another network's, and is made anew."""
        if (given := (record.get("vectors") or {}).get(DEEP_VECTOR)) is not None:
            vector = checked_vector(DEEP_VECTOR, given).ravel()
            if len(vector) == NAMING + DRAWING:
                return vector
        if "stage" not in record:
            return None
        from .siglip import SIDE, vector_of_picture
        from .views import view_of

        return vector_of_picture(self.source, view_of(record, SIDE))


class Description(Deep):
    """A text against the deep channel's descriptors. Only a query has it."""

    name = "description"

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        return cls(Setup(cls.name, cls.version, settings, None))

    @property
    def stored_as(self) -> str:
        return Deep.name

    def of_text(self, text: str) -> bytes:
        from .siglip import vector_of_text

        return vector_of_text(self.source, text).tobytes()

    def _wanted(self, query: bytes) -> Floats:
        return np.pad(_TEXT_GAIN * np.frombuffer(query, np.float32), (0, DRAWING))


def _levels(descriptors: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(descriptors), np.int8).reshape(len(descriptors), -1)


def _packed(vector: Floats) -> bytes:
    return bytes(np.rint(vector.clip(-127 / _LEVELS, 127 / _LEVELS) * _LEVELS).astype(np.int8).data)

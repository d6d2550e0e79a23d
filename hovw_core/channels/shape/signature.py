"""The signature: all that the default search knows of a mark, in about 2 KB.

It is a header, then the parts, the outlines and the nodes, each in a fixed layout. Indexes store
it as it is, so a change of layout needs a new VERSION, and a reader for the old one.
"""

import base64
import binascii
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import BadRecordError
from ...features.grid import VIEWS
from ...features.outline import POINTS
from ...records.schema import Record, require_stage
from ...shapes.kinds import KINDS, MAX_PARTS

VERSION = 1
HARMONICS = 80  # complex numbers that are kept of a view's grid
NODE_SIZE = 16
MAX_NODES = 16
MAX_OUTLINES = 3
NODE_STEP = 1 / 32  # one unit of a stored node vector
SHARE_STEP = 1 / 255  # one unit of a stored figure from 0 to 1
LETTERED_STEP = 1 / 127

HEADER = np.dtype(
    [
        ("version", "u1"),
        ("parts", "u1"),
        ("outlines", "u1"),
        ("nodes", "u1"),
        ("rarity", "u1"),  # of the mark's pieces
        ("model", "u1", 8),
    ]
)
PART = np.dtype(
    [
        ("kind", "u1"),
        # 1 if it is lighter than its ground, plus twice the steps of it that are lettering. The
        # first release wrote only the former, so its marks count as having no lettering.
        ("traits", "u1"),
        ("salience", "u1"),
        ("rarity", "u1"),
        ("outline", "i1"),  # which of the mark's, or -1
        ("outline_share", "u1"),  # of the part's edges
        ("box", "u1", 4),  # x, y, width and height, as shares of the crop
        ("grid", "i1", (VIEWS, 2, HARMONICS)),  # real and imaginary, at any scale
    ]
)
OUTLINE = np.dtype([("points", "u1", (2, POINTS))])
NODE = np.dtype([("parent", "i1"), ("weight", "u1"), ("vector", "i1", NODE_SIZE)])

Rows = NDArray[np.void]


class Packed(bytes):
    """A signature that this process has just made, and so need not check."""


class Signatures(NamedTuple):
    """The signatures of several marks, each section end to end."""

    headers: Rows
    parts: Rows
    outlines: Rows
    nodes: Rows

    @classmethod
    def read(cls, blobs: Sequence[bytes]) -> "Signatures":
        headers, parts, outlines, nodes = [], [], [], []
        header, part, outline = HEADER.itemsize, PART.itemsize, OUTLINE.itemsize
        for blob in blobs:
            parts_end = header + blob[1] * part
            outlines_end = parts_end + blob[2] * outline
            headers.append(blob[:header])
            parts.append(blob[header:parts_end])
            outlines.append(blob[parts_end:outlines_end])
            nodes.append(blob[outlines_end:])
        sections = zip((headers, parts, outlines, nodes), _LAYOUTS, strict=True)
        return cls(*(np.frombuffer(bytearray().join(rows), layout) for rows, layout in sections))

    @classmethod
    def join(cls, marks: Sequence["Signatures"]) -> "Signatures":
        # As bytes: numpy would copy the rows field by field.
        sections = ([rows.view(np.uint8) for rows in each] for each in zip(*marks, strict=True))
        joined = zip(map(np.concatenate, sections), _LAYOUTS, strict=True)
        return cls(*(rows.view(layout) for rows, layout in joined))

    def packed(self) -> Packed:
        """Of one mark."""
        return Packed(b"".join(section.tobytes() for section in self))

    def starts(self, section: str) -> NDArray[np.int64]:
        """(marks + 1,) where each mark's "parts", "outlines" or "nodes" begin."""
        starts = np.zeros(len(self.headers) + 1, np.int64)
        starts[1:] = self.headers[section]
        return np.add.accumulate(starts)

    def owners(self, section: str) -> NDArray[np.int64]:
        """The mark of each row of a section."""
        return np.arange(len(self.headers)).repeat(self.headers[section])


_LAYOUTS = HEADER, PART, OUTLINE, NODE


def wholes(marks: Signatures) -> NDArray[np.bool_]:
    """(P,) which parts are a whole mark, in any layer."""
    whole: NDArray[np.bool_] = marks.parts["kind"] == KINDS.index("whole")
    whole[marks.starts("parts")[:-1]] = True
    return whole


def share(rows: Rows, field: str) -> NDArray[np.float32]:
    """A stored figure from 0 to 1."""
    shares: NDArray[np.float32] = rows[field] * np.float32(SHARE_STEP)
    return shares


def are_reversed(parts: Rows) -> NDArray[np.bool_]:
    reversed_: NDArray[np.bool_] = parts["traits"] % 2 == 1
    return reversed_


def lettered(parts: Rows) -> NDArray[np.float32]:
    """The share of each part's edges that is lettering."""
    shares: NDArray[np.float32] = (parts["traits"] >> 1) * np.float32(LETTERED_STEP)
    return shares


def as_text(blob: bytes) -> str:
    return base64.b64encode(blob).decode()


def pack(record: Record) -> bytes:
    """A record's `signature` as bytes, checked so that compiled code may trust it."""
    require_stage(record, "words", "signature")
    if isinstance(record["signature"], Packed):
        return bytes(record["signature"])
    try:
        blob = base64.b64decode(record["signature"], validate=True)
    except (binascii.Error, TypeError, ValueError):
        blob = b""
    if blob and blob[0] > VERSION:
        raise BadRecordError(f"the signature has format {blob[0]}, not {VERSION}; upgrade hovw")
    if not _is_sound(blob) or _model_of(blob) != record.get("codebook"):
        raise BadRecordError('field "signature" is damaged; run hovw-words again')
    return blob


def unpack(blob: bytes) -> dict[str, Any]:
    """The record fields that `pack` takes back."""
    return {"codebook": _model_of(blob), "signature": as_text(blob)}


def _model_of(blob: bytes) -> str:
    return blob[HEADER.itemsize - 8 : HEADER.itemsize].hex()


def _is_sound(blob: bytes) -> bool:
    if len(blob) < HEADER.itemsize:
        return False
    version, parts, outlines, nodes = blob[:4]
    rows = zip((1, parts, outlines, nodes), _LAYOUTS, strict=True)
    if not (
        version == VERSION
        and 1 <= parts <= MAX_PARTS
        and 1 <= nodes <= MAX_NODES
        and len(blob) == sum(count * layout.itemsize for count, layout in rows)
    ):
        return False
    part = np.frombuffer(blob, PART, parts, HEADER.itemsize)
    node = np.frombuffer(blob[-nodes * NODE.itemsize :], NODE)
    return (
        max(part["kind"].tolist()) < len(KINDS)
        and all(-1 <= outline < outlines for outline in part["outline"].tolist())
        and all(-1 <= above < number for number, above in enumerate(node["parent"].tolist()))
        and all(node["weight"].tolist())
    )

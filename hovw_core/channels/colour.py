"""A mark's main colours and their shares. It has no weight in a search, but for `--channel`."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..errors import BadRecordError
from ..records.schema import Record
from .protocol import unit_rows
from .vectors import CosineChannel, Embedded

if TYPE_CHECKING:
    from ..imaging.ink import Ink

_MOST, _LEAST_SHARE = 6, 0.04
_SAMPLE = np.s_[2::6, 2::6]
_TINT = 40  # a background whose channels differ by more is one of the mark's colours
_LEVELS = np.linspace(0, 255, 4, dtype=np.float32)  # of red, green and blue, that shares go to
_HEX = re.compile("#[0-9a-fA-F]{6}")


class Colour(CosineChannel):
    """The descriptor is red, green, blue and the share in hundredths, for each colour."""

    name = "colour"
    aspects = ("color",)
    record_fields = ("palette",)

    @classmethod
    def observe(cls, ink: "Ink") -> Record:
        pixels = ink.pixels.reshape(*ink.mask.shape, -1)
        tinted = max(ink.background) - min(ink.background) > _TINT
        sample = pixels[_SAMPLE].reshape(-1, pixels.shape[2])
        sample = sample if tinted else sample.compress(ink.mask[_SAMPLE].ravel(), axis=0)
        sample = sample if len(sample) else pixels[ink.mask > 0]
        bins = sample[:, 0] >> 6
        if sample.shape[1] == 3:
            bins = bins << 4 | sample[:, 1] >> 6 << 2 | sample[:, 2] >> 6
        sums = [np.bincount(bins, levels).tolist() for levels in sample.T]
        counts = np.bincount(bins).tolist()
        palette: list[list[str | float]] = []
        for chosen in sorted(range(len(counts)), key=counts.__getitem__, reverse=True)[:_MOST]:
            if (share := counts[chosen] / len(bins)) >= _LEAST_SHARE or not palette:
                levels = [int(own[chosen]) // counts[chosen] for own in sums]
                palette.append([f"#{bytes(levels * 3)[:3].hex()}", max(round(share, 2), 0.01)])
        return {"palette": palette}

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        return [_packed(record["palette"]) if record.get("palette") else None for record in records]

    def fields(self, descriptor: bytes) -> Record:
        colours = (descriptor[at : at + 4] for at in range(0, len(descriptor), 4))
        return {"palette": [[f"#{colour[:3].hex()}", colour[3] / 100] for colour in colours]}

    def read(self, descriptors: Sequence[bytes]) -> Embedded:
        """The roots of a histogram in which each colour is shared among its nearest cells."""
        colours = np.frombuffer(b"".join(descriptors), np.uint8).reshape(-1, 4).astype(np.float32)
        near = np.maximum(1 - np.abs(colours[:, :3, None] - _LEVELS) / _LEVELS[1], 0)
        cells = np.einsum("nr,ng,nb,n->nrgb", *near.swapaxes(0, 1), colours[:, 3])
        starts = np.cumsum([0, *(len(each) // 4 for each in descriptors[:-1])])
        histograms = np.add.reduceat(cells.reshape(len(colours), -1), starts)
        return Embedded(unit_rows(np.sqrt(histograms)), np.arange(len(descriptors)))


def _packed(palette: list[tuple[str, float]]) -> bytes:
    try:
        if len(palette) <= _MOST and all(_HEX.fullmatch(c) and 0 <= s <= 1 for c, s in palette):
            return b"".join(bytes.fromhex(c[1:]) + bytes([round(100 * s)]) for c, s in palette)
    except (TypeError, ValueError):
        pass
    raise BadRecordError(f'"palette" must list up to {_MOST} pairs such as ["#c01020", 0.6]')

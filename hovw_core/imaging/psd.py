"""Photoshop files: the merged picture that is stored beside the layers."""

import io
import logging
import struct
from typing import Any

import numpy as np
from psd_tools import PSDImage
from psd_tools.constants import Compression

from ..errors import BadImageError
from .picture import Picture, check_size
from .raster import damage_named, to_picture

# Its remarks on layers that it does not know would go to standard error.
logging.getLogger("psd_tools").addHandler(logging.NullHandler())


def decode_psd(data: bytes) -> Picture:
    with damage_named("PSD"):
        height, width = struct.unpack_from(">II", data, 14)
        check_size(width, height)
        document = PSDImage.open(io.BytesIO(data))
        if _ends_early(document.low_level.header, document.low_level.image_data):
            raise ValueError("its pixels end early")
        merged = document.topil(apply_icc=False)
        if merged is None:
            raise BadImageError(
                "the PSD file holds only layers, and no merged picture; save it with "
                '"Maximize Compatibility", or as PNG'
            )
        return to_picture(merged)


def _ends_early(header: Any, merged: Any) -> bool:
    """psd-tools fills missing rows with black. Run-length data opens with each row's length."""
    rows = header.channels * header.height
    if merged.compression != Compression.RLE:
        size = rows * -(-header.width * header.depth // 8)
        return bool(merged.compression == Compression.RAW and len(merged.data) < size)
    lengths = np.frombuffer(merged.data, ">u2" if header.version == 1 else ">u4", rows)
    return len(merged.data) < lengths.nbytes + int(lengths.sum())

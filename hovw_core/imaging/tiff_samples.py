"""TIFF layouts that Pillow has no mode for, such as CMYK or 16-bit grey with alpha.

The compressed strips are handed to Pillow as one wide 8-bit grey picture, and sorted out here.
"""

import io
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from ..errors import BadImageError
from .picture import Pixels, check_size

_WHITE_IS_ZERO, _CMYK = 0, 5
_COLOURS = {_WHITE_IS_ZERO: 1, 1: 1, 2: 3, _CMYK: 4}  # samples, by photometric interpretation
_PREMULTIPLIED, _STRAIGHT = 1, 2
_BYTE_CODECS = (1, 5, 8, 32773, 32946, 34925, 50000)  # none, LZW, Deflate, PackBits, LZMA, Zstd
_SAMPLE_TYPES = {(1, 8): "u1", (1, 16): "u2", (1, 32): "u4", (3, 16): "f2", (3, 32): "f4"}


def read_samples(data: bytes, tags: Mapping[int, Any]) -> Image.Image:
    """The page that `tags` describe, as stored, in RGB or RGBA."""
    width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    check_size(width, height)
    bits, photometric = tags.get(Tag.BitsPerSample, (1,)), tags.get(Tag.PhotometricInterpretation)
    sample_type = _SAMPLE_TYPES.get((tags.get(Tag.SampleFormat, (1,))[0], bits[0]))
    if (
        sample_type is None
        or len(set(bits)) > 1
        or photometric not in _COLOURS
        or tags.get(Tag.Compression, 1) not in _BYTE_CODECS
        or tags.get(Tag.Predictor, 1) > 2
    ):
        raise BadImageError(
            f"this kind of TIFF is not supported (colour model {photometric}, bits {bits}, "
            f"compression {tags.get(Tag.Compression, 1)}); save the picture as PNG"
        )
    dtype = np.dtype(("<" if data[:2] == b"II" else ">") + sample_type)
    samples = _to_bytes(_samples(data, tags, dtype)[:, :width])
    count = _COLOURS[photometric]
    colour, alpha = samples[..., :count], None
    meanings = tags.get(Tag.ExtraSamples, (_STRAIGHT,))
    for index, meaning in zip(range(count, samples.shape[2]), meanings, strict=False):
        if alpha is None and meaning in (_PREMULTIPLIED, _STRAIGHT):
            alpha = samples[..., index]
            if meaning == _PREMULTIPLIED:
                restored = colour * np.uint16(255) // np.maximum(alpha, 1)[..., None]
                colour = restored.clip(0, 255).astype(np.uint8)
    if photometric == _WHITE_IS_ZERO:
        colour = ~colour
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[count]
    image = Image.frombytes(mode, (width, height), colour.tobytes()).convert("RGB")
    if alpha is not None:
        image.putalpha(Image.fromarray(alpha))
    return image


def _to_bytes(samples: Pixels) -> Pixels:
    if samples.dtype.kind == "f":
        return np.asarray(np.nan_to_num(samples).clip(0, 1) * 255 + 0.5, np.uint8)
    return (samples >> 8 * (samples.itemsize - 1)).astype(np.uint8)


def _samples(data: bytes, tags: Mapping[int, Any], dtype: np.dtype[Any]) -> Pixels:
    """(height, width rounded up to whole tiles, samples)."""
    height, count = tags[Tag.ImageLength], tags.get(Tag.SamplesPerPixel, 1)
    planes = count if tags.get(Tag.PlanarConfiguration) == 2 else 1
    pixel_bytes = count // planes * dtype.itemsize
    run = tags.get(Tag.TileWidth, tags[Tag.ImageWidth])
    width = -(-tags[Tag.ImageWidth] // run) * run
    grey: dict[int, Sequence[int]] = {
        Tag.ImageWidth: [width * pixel_bytes],
        Tag.ImageLength: [height],
        Tag.BitsPerSample: [8],
        Tag.Compression: [tags.get(Tag.Compression, 1)],
        Tag.PhotometricInterpretation: [1],
    }
    if Tag.TileWidth in tags:
        grey |= {Tag.TileWidth: [run * pixel_bytes], Tag.TileLength: [tags[Tag.TileLength]]}
        lists = Tag.TileOffsets, Tag.TileByteCounts
    else:
        grey[Tag.RowsPerStrip] = [tags.get(Tag.RowsPerStrip, height)]
        lists = Tag.StripOffsets, Tag.StripByteCounts
    each = len(tags[lists[0]]) // planes
    found = []
    for plane in range(planes):
        grey |= {tag: tags[tag][plane * each : (plane + 1) * each] for tag in lists}
        if any(start + size > len(data) for start, size in zip(*map(grey.get, lists), strict=True)):
            raise ValueError("its pixels end early")
        stored = TiffImageFile(io.BytesIO(_retagged(data, grey))).tobytes()
        runs = np.frombuffer(stored, dtype).reshape(height, -1, run, count // planes)
        if tags.get(Tag.Predictor) == 2:  # each sample is a difference from the one on its left
            runs = runs.cumsum(axis=2, dtype=dtype.newbyteorder("="))
        found.append(runs.reshape(height, width, -1))
    return np.dstack(found)


def _retagged(data: bytes, tags: Mapping[int, Sequence[int]]) -> bytes:
    """The file with `tags` as its only directory. Every strip stays where it is."""
    entries, lists = b"", b""
    lists_at = len(data) + 2 + 12 * len(tags) + 4
    for tag, values in sorted(tags.items()):
        value = values[0] if len(values) == 1 else lists_at + len(lists)
        entries += struct.pack("<HHII", tag, 4, len(values), value)
        lists += struct.pack(f"<{len(values)}I", *values)
    header = b"II*\0" + struct.pack("<I", len(data))
    return b"".join([header, data[8:], struct.pack("<H", len(tags)), entries, bytes(4), lists])

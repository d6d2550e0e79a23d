"""A short cut for PNG files that hold only pixels: parsing costs an icon as much as decoding."""

import struct
import zlib

from PIL import Image

from .picture import Picture, check_size, to_array

_HEADER = struct.Struct(">8x4x4sII5sI")
_MODES = {bytes([8, 0, 0, 0, 0]): "L", bytes([8, 2, 0, 0, 0]): "RGB"}  # 8 bits, not interlaced
_LARGEST = 2**18  # bytes; beyond this the saving is nothing, and the copy is not


def plain_png(data: bytes) -> Picture | None:
    """The picture, or None if the file has anything more in it, or any flaw."""
    if not _HEADER.size < len(data) < _LARGEST:
        return None
    name, width, height, coding, checksum = _HEADER.unpack_from(data)
    if name != b"IHDR" or coding not in _MODES or zlib.crc32(data[12:29]) != checksum:
        return None
    stream, start = [], _HEADER.size
    while data[start + 4 : start + 8] == b"IDAT":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        stream.append(data[start + 8 : end])
        start = end + 4
    if data[start + 4 : start + 8] != b"IEND" or not (width and height):
        return None
    check_size(width, height)
    mode = _MODES[coding]
    try:
        return Picture(
            to_array(Image.frombytes(mode, (width, height), b"".join(stream), "zip", mode))
        )
    except (ValueError, MemoryError):
        return None

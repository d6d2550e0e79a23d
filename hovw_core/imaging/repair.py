"""Flaws that leave a file's pixels whole. Viewers overlook them, and Pillow does not."""

import io
import struct
import zlib

from PIL.JpegImagePlugin import JpegImageFile

_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT")
_LAYOUT_CHUNKS = (b"eXIf", b"pHYs")
_PNG_END = b"\0\0\0\0IEND\xae\x42\x60\x82"
_JPEG_END = b"\xff\xd9"
# A decoder that is short of data reads on into this, also past a restart marker.
_FILLER = b"".join(bytes(range(11, 255, 7)) + bytes([255, 0xD0 + n]) for n in range(8))


def repaired(data: bytes, kind: str) -> bytes | None:
    """A copy without such flaws, or None if the file has none or has lost pixels."""
    if kind == "PNG":
        bare = _bare_png(data)
        return bare if bare != data else None
    if kind == "JPEG" and not data.endswith(_JPEG_END) and _jpeg_is_whole(data):
        return data + _JPEG_END
    return None


def _bare_png(data: bytes) -> bytes:
    """Without comments, XMP and profiles, which may be huge or have a wrong checksum."""
    kept, start = [data[:8]], 8
    while start + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        chunk = data[start : start + length + 12]
        if name in _PIXEL_CHUNKS or (
            name in _LAYOUT_CHUNKS and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        ):
            kept.append(chunk)
        if name == b"IEND" or not name.isalpha():
            break
        start += len(chunk)
    return b"".join([*kept, _PNG_END])


def _jpeg_is_whole(data: bytes) -> bool:
    """Whether only the end marker is missing: then nothing put after the data changes a pixel."""

    def pixels(ending: bytes) -> bytes:
        image = JpegImageFile(io.BytesIO(data + ending))
        return image.tobytes()

    try:
        return pixels(_JPEG_END) == pixels(_FILLER + _JPEG_END)
    except OSError:
        return False

"""The pages of a TIFF file."""

import io
import struct
from collections.abc import Iterator
from functools import partial

from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from .libtiff import libtiff_complaints
from .picture import Page, Picture, check_page_count
from .raster import damage_named, open_raster, to_picture

_NEW_SUBFILE_TYPE, _SUBFILE_TYPE, _WIDTH = 254, 255, 256
_REDUCED_OR_MASK, _REDUCED = 0b101, 2
_MAX_DIRECTORIES = 1000


def tiff_pages(data: bytes) -> list[Page]:
    """Thumbnails, reduced copies and masks are no pages, unless the file has nothing else."""
    with damage_named("TIFF"):
        offsets = []
        for offset, tags in _directories(data):
            copy = tags.get(_NEW_SUBFILE_TYPE, 0) & _REDUCED_OR_MASK
            if not copy and tags.get(_SUBFILE_TYPE) != _REDUCED:
                offsets.append(offset)
                check_page_count(len(offsets))
        return [partial(_read_page, data, at) for at in offsets or [Directory(_header(data)).next]]


def _header(data: bytes) -> bytes:
    return data[: 16 if b"+" in data[2:4] else 8]


def _directories(data: bytes) -> Iterator[tuple[int, Directory]]:
    stream, seen = io.BytesIO(data), set[int]()
    offset = Directory(_header(data)).next
    while offset and offset not in seen:
        seen.add(offset)
        tags = Directory(_header(data))
        stream.seek(offset)
        tags.load(stream)
        if _WIDTH not in tags or len(seen) > _MAX_DIRECTORIES:
            raise ValueError(f"picture {len(seen)} of the file cannot be found")
        yield offset, tags
        offset = tags.next


def _starting_at(data: bytes, offset: int) -> bytes:
    """The file with another directory first: Pillow cannot seek past a page that it cannot read."""
    size = len(_header(data))
    pointer = struct.pack(("<" if data[:2] == b"II" else ">") + "IQ"[size // 16], offset)
    return data if data[size // 2 : size] == pointer else data[: size // 2] + pointer + data[size:]


def _read_page(data: bytes, offset: int) -> Picture:
    with damage_named("TIFF"), libtiff_complaints() as complaints:
        picture = to_picture(open_raster(_starting_at(data, offset), "TIFF"))
    if any(b"Decode" in function for function in complaints):  # fax decoders carry on regardless
        return picture._replace(notes=("some rows of the TIFF file are damaged",))
    return picture

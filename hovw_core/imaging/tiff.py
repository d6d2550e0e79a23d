"""The pages of a TIFF file."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from .libtiff import libtiff_complaints
from .picture import Page, Picture, check_page_count
from .raster import damage_named, open_raster, to_picture, upright, with_square_pixels
from .tiff_samples import read_samples

_REDUCED_OR_MASK, _REDUCED = 0b101, 2
_MAX_DIRECTORIES = 1000


def tiff_pages(data: bytes) -> list[Page]:
    """Thumbnails, reduced copies and masks are no pages, unless the file has nothing else."""
    with damage_named("TIFF"):
        pages: list[Page] = []
        copies: list[Page] = []
        for offset, tags in _directories(data):
            copy = tags.get(Tag.NewSubfileType, 0) & _REDUCED_OR_MASK
            kept = copies if copy or tags.get(Tag.SubfileType) == _REDUCED else pages
            kept.append(partial(_read_page, data, offset, tags))
            check_page_count(len(pages))
        return pages or [copies[0]]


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
        if Tag.ImageWidth not in tags or len(seen) > _MAX_DIRECTORIES:
            raise ValueError(f"picture {len(seen)} of the file cannot be found")
        yield offset, tags
        offset = tags.next


def _starting_at(data: bytes, offset: int) -> bytes:
    """The file with another directory first: Pillow cannot seek past a page that it cannot read."""
    size = len(_header(data))
    pointer = struct.pack(("<" if data[:2] == b"II" else ">") + "IQ"[size // 16], offset)
    return data if data[size // 2 : size] == pointer else data[: size // 2] + pointer + data[size:]


def _open_page(data: bytes, offset: int, tags: Directory) -> Image.Image:
    deep = tags.get(Tag.BitsPerSample, (1,))[0] > 8 and tags.get(Tag.SamplesPerPixel, 1) > 1
    if not (deep and tags.get(Tag.PlanarConfiguration) == 2):  # which Pillow would scramble
        with suppress(SyntaxError, KeyError):  # it knows no such layout
            return open_raster(_starting_at(data, offset), "TIFF")
    return upright(read_samples(data, tags), tags.get(Tag.Orientation, 1))


def _read_page(data: bytes, offset: int, tags: Directory) -> Picture:
    with damage_named("TIFF"), libtiff_complaints() as complaints:
        across, down = (float(tags.get(tag, 0)) for tag in (Tag.XResolution, Tag.YResolution))
        picture = to_picture(_open_page(data, offset, tags))
        picture = with_square_pixels(picture, across, down, tags.get(Tag.Orientation, 1))
    if any(b"Decode" in function for function in complaints):  # fax decoders carry on regardless
        return picture._replace(notes=("some rows of the TIFF file are damaged",))
    return picture

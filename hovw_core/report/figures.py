"""The pictures of queries and marks, each with its place in the original image."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..errors import BadImageError, BadRecordError
from ..imaging.decode import decode
from ..imaging.display import display_picture, encode_picture
from ..imaging.picture import cut_region, difference, shrink
from ..index.snapshot import Snapshot
from ..inputs.images import ImageSource
from .hits import is_box

QUERY_SIDE, MARK_SIDE = 480, 240
_QUALITY, _NOISE = 88, 4


class Figure(NamedTuple):
    jpeg: bytes
    crop: tuple[float, ...]  # x, y, width and height of what it shows, in the original's pixels

    @property
    def text(self) -> str:
        return base64.b64encode(self.jpeg).decode()


def figure_of(
    image: bytes, side: int, crop: Sequence[float] | None = None, *, untrusted: bool = True
) -> Figure:
    """Any image file. Without a `crop` it is the whole original."""
    pixels, size = display_picture(image, side, untrusted=untrusted)
    return Figure(encode_picture(pixels, ".jpg", _QUALITY), tuple(crop or (0, 0, *size)))


def figure_within(
    image: ImageSource, side: int, box: Sequence[float], page: int | None = None
) -> Figure:
    """As much of a box as lies in the picture, in full detail."""
    picture = decode(image.read(), page, untrusted=image.untrusted)
    left, top = max(round(box[0]), 0), max(round(box[1]), 0)
    size = round(box[0] + box[2]) - left, round(box[1] + box[3]) - top
    pixels, crop = cut_region(picture, (left, top, *size))
    return Figure(encode_picture(shrink(pixels, side), ".jpg", _QUALITY), crop)


def grown(box: Sequence[float], share: float) -> list[float]:
    margin = share * max(box[2:])
    sides = box[0] - margin, box[1] - margin, box[2] + 2 * margin, box[3] + 2 * margin
    return [round(side, 1) for side in sides]


def digest_of(mark: Mapping[str, Any]) -> str | None:
    digest: str | None = mark.get("source", {}).get("digest")
    return digest


def mark_figure(
    snapshot: Snapshot, mark: Mapping[str, Any], page: int | None, read_files: bool
) -> Figure | None:
    """The stored picture of that page, and otherwise the mark's file."""
    mark = snapshot.on_page(mark, page)
    jpeg = snapshot.thumbnail(mark["slot"])
    if jpeg and is_box(mark.get("crop")):
        return Figure(jpeg, tuple(mark["crop"]))
    try:
        if jpeg:
            return figure_of(jpeg, MARK_SIDE)
        source = mark.get("source", {})
        return _from_file(source, MARK_SIDE, mark.get("page")) if read_files else None
    except BadImageError:
        return None


def query_figure(
    snapshot: Snapshot, hits: Sequence[Mapping[str, Any]], page: int | None, read_files: bool
) -> Figure | None:
    """The picture or page that was searched for, if the query had one.

    BadImageError says why it cannot be had.
    """
    for hit in hits:
        if (carried := hit.get("query_thumbnail")) and (carried.get("page") or 1) == (page or 1):
            try:
                return figure_of(base64.b64decode(carried["jpeg"]), QUERY_SIDE, carried["crop"])
            except ValueError:
                raise BadImageError("its thumbnail is damaged") from None
    hit = hits[0]
    source = hit.get("query_source", {})
    problem = "the hits do not say where it is" if source else None
    if read_files and source:
        try:
            return _from_file(source, QUERY_SIDE, page, "region" not in hit.get("settings", {}))
        except BadImageError as error:
            problem = str(error)
    digest = source.get("digest") or hit.get("query_digest")
    key = snapshot.key_of(hit["query"])
    if key is not None and (digest or hit.get("query_indexed")):
        mark = snapshot.marks([key])[0]
        if digest and digest != digest_of(mark):
            if hit.get("query_indexed"):
                problem = "it has been replaced since the search"
        elif figure := mark_figure(snapshot, mark, page, read_files):
            return figure
    if problem:
        raise BadImageError(problem)
    return None


def _from_file(source: Mapping[str, Any], side: int, page: int | None, trim: bool = True) -> Figure:
    try:
        image = ImageSource.from_record({"id": "", "source": source})
    except BadRecordError:
        raise BadImageError("it has no image file") from None
    if image.path == "-" or not image.on_disk:
        raise BadImageError(f"there is no file {image.path} here")
    if source.get("digest") != image.digest:
        raise BadImageError("the file has changed since the search")
    # A mark may be a small part of a scanned page.
    pixels, size = display_picture(image.read(), 3 * side if trim else side, page)
    differs = difference(pixels, tuple(np.ravel(pixels[0, 0]).tolist())) > _NOISE
    x, y, width, height = cv2.boundingRect(differs.view(np.uint8))
    if not (trim and width):
        return Figure(encode_picture(shrink(pixels, side), ".jpg", _QUALITY), (0, 0, *size))
    margin = max(width, height) // 40 + 1
    x, y = max(x - margin, 0), max(y - margin, 0)
    mark = pixels[y : y + height + 2 * margin, x : x + width + 2 * margin]
    scale = max(size) / max(pixels.shape[:2])
    crop = tuple(round(length * scale, 1) for length in (x, y, mark.shape[1], mark.shape[0]))
    return Figure(encode_picture(shrink(mark, side), ".jpg", _QUALITY), crop)

"""The pictures of queries and marks, each with its place in the original image."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..errors import BadImageError, BadRecordError
from ..imaging.display import display_picture, encode_picture
from ..imaging.picture import difference, shrink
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


def mark_figure(snapshot: Snapshot, mark: Mapping[str, Any], read_files: bool) -> Figure | None:
    jpeg = snapshot.thumbnail(mark["key"])
    if jpeg and is_box(mark.get("crop")):
        return Figure(jpeg, tuple(mark["crop"]))
    try:
        if jpeg:
            return figure_of(jpeg, MARK_SIDE)
        return _from_file(mark.get("source", {}), MARK_SIDE) if read_files else None
    except BadImageError:
        return None


def query_figure(snapshot: Snapshot, hits: Sequence[Mapping[str, Any]], read_files: bool) -> Figure:
    """The picture that was searched for. BadImageError says why it cannot be had."""
    for hit in hits:
        if carried := hit.get("query_thumbnail"):
            try:
                return figure_of(base64.b64decode(carried["jpeg"]), QUERY_SIDE, carried["crop"])
            except ValueError:
                raise BadImageError("its thumbnail is damaged") from None
    source, problem = hits[0].get("query_source", {}), "the hits do not say where it is"
    if read_files and source:
        try:
            return _from_file(source, QUERY_SIDE, "region" not in hits[0].get("settings", {}))
        except BadImageError as error:
            problem = str(error)
    if (key := snapshot.key_of(hits[0]["query"])) is not None:
        mark = snapshot.marks([key])[0]
        same = source.get("digest", "") == mark.get("source", {}).get("digest")
        if (same or hits[0].get("query_indexed")) and (
            figure := mark_figure(snapshot, mark, read_files)
        ):
            return figure
    raise BadImageError(problem)


def _from_file(source: Mapping[str, Any], side: int, trim: bool = True) -> Figure:
    try:
        image = ImageSource.from_record({"id": "", "source": source})
    except BadRecordError:
        raise BadImageError("it has no image file") from None
    if image.path == "-" or not image.on_disk:
        raise BadImageError(f"there is no file {image.path} here")
    if source.get("digest") != image.digest:
        raise BadImageError("the file has changed since the search")
    if not trim:
        return figure_of(image.read(), side, untrusted=False)
    # A mark may be a small part of a scanned page.
    pixels, size = display_picture(image.read(), 3 * side)
    differs = difference(pixels, tuple(np.ravel(pixels[0, 0]).tolist())) > _NOISE
    x, y, width, height = cv2.boundingRect(differs.view(np.uint8))
    if not width:
        return figure_of(image.read(), side, untrusted=False)
    margin = max(width, height) // 40 + 1
    x, y = max(x - margin, 0), max(y - margin, 0)
    mark = pixels[y : y + height + 2 * margin, x : x + width + 2 * margin]
    scale = max(size) / max(pixels.shape[:2])
    crop = tuple(round(length * scale, 1) for length in (x, y, mark.shape[1], mark.shape[0]))
    return Figure(encode_picture(shrink(mark, side), ".jpg", _QUALITY), crop)

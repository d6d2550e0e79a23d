"""An upload as the search sees it, which a browser may not be able to show by itself."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..imaging.params import BinarizeParams, Box
from ..inputs.images import ImageSource
from ..pipeline import Settings, advance
from ..report.figures import figure_within, grown

_PICTURE_SIDE = 720
_PART_MARGIN = 2  # pixels of a layer
_INK_MARGIN, _REGION_MARGIN = 0.1, 0.5


def upload(data: bytes, name: str) -> ImageSource:
    """Its name is only a name: it never counts as a path."""
    return ImageSource(name, "-", data=data, untrusted=True)


def previews(image: ImageSource, region: Box | None) -> dict[str, Any]:
    """Each page that has a mark, or the surroundings of a region on it."""
    record = advance(image, "shapes", Settings(BinarizeParams(thumbnails=False, region=region)))
    first, *further = (_preview(image, page, region) for page in (record, *record.get("pages", ())))
    parts = list(_distinct_parts(record))
    return first | {"digest": image.digest, "parts": parts, "pages": further}


def _preview(image: ImageSource, page: Mapping[str, Any], region: Box | None) -> dict[str, Any]:
    box = grown(region, _REGION_MARGIN) if region else grown(page["crop"], _INK_MARGIN)
    if not region and 2 * max(box[2:]) > max(page["size"]):  # no small logo on a sheet of paper
        box = [0, 0, *page["size"]]
    figure = figure_within(image, _PICTURE_SIDE, box, page.get("page"))
    return {"jpeg": figure.text, "crop": figure.crop, "page": page.get("page")}


def _distinct_parts(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The parts that a region can tell from the whole and from each other."""
    origin, extent, size = record["crop"][:2], record["crop"][2:], record["size"]
    scale = [shown / drawn for shown, drawn in zip(extent, record["canvas"], strict=True)]
    slack = 0.04 * max(record["canvas"])
    seen = [record["parts"][0]["box"]]
    for part in record["parts"]:
        box = part["box"]
        if any(all(abs(a - b) < slack for a, b in zip(box, old, strict=True)) for old in seen):
            continue
        seen.append(box)
        x, y = (max(0, round(origin[i] + (box[i] - _PART_MARGIN) * scale[i])) for i in (0, 1))
        right, bottom = (
            min(size[i], round(origin[i] + (box[2 + i] + _PART_MARGIN) * scale[i])) for i in (0, 1)
        )
        yield {"kind": part["kind"], "box": [x, y, max(right - x, 1), max(bottom - y, 1)]}

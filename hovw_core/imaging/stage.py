"""The binarize stage: from an image file to a record with its ink layers."""

from collections.abc import Callable

from ..errors import BlankImageError
from ..inputs.images import ImageSource
from ..presets import PRESETS
from ..records.runs import encode_layer, plain_layer
from ..records.schema import VERSION, Record
from .decode import decode_pages
from .display import thumbnail
from .ink import Ink, find_ink
from .layers import layers_of
from .paper import paper_mask
from .params import BinarizeParams
from .picture import Picture, cut_region

Observer = Callable[[Ink], Record]


def binarize(
    source: ImageSource, params: BinarizeParams, observe: Observer, encoded: bool = True
) -> Record:
    """The record of the first page that is not blank, with the others' in `pages`.

    An unreadable or blank image is BadImageError. `observe` gives further fields for a mark.
    Unless its layers are `encoded`, the record is fit only for the next stages in this process.
    """
    pages, blank = [], None
    for picture in decode_pages(source.read(), untrusted=source.untrusted):
        try:
            pages.append(_page(picture, params, observe, encoded))
        except BlankImageError as error:
            blank = error
    if blank and not pages:
        raise blank
    record = source.new_record(params.preset)
    if "notes" in record:
        pages[0]["notes"] = [*record["notes"], *pages[0].get("notes", ())]
    if pages[1:]:
        head = {"hovw": VERSION, "id": source.id, "stage": "binarize", "preset": params.preset}
        record["pages"] = [head | page for page in pages[1:]]
    return record | pages[0]


def _page(picture: Picture, params: BinarizeParams, observe: Observer, encoded: bool) -> Record:
    fields: Record = {}
    preset, notes = PRESETS[params.preset], picture.notes
    if preset.finds_parts:
        ink = find_ink(picture, params)
        pixels, crop, light = ink.pixels, ink.crop, ink.light
        layers = layers_of(ink)
        fields |= observe(ink)
        notes += ink.notes
    else:
        pixels, crop = cut_region(picture, params.region)
        mask, light = paper_mask(pixels, params.polarity)
        layers = [("ink", mask)]
    if notes:
        fields["notes"] = list(notes)
    if picture.page:
        fields["page"] = picture.page
    if params.thumbnails:
        fields["thumbnail"] = thumbnail(pixels, preset.thumbnail_side)
    entry = encode_layer if encoded else plain_layer
    fields["layers"] = [entry(name, mask) for name, mask in layers]
    if preset.finds_parts and not encoded and layers[0][1] is ink.mask:
        fields["layers"][0]["borders"] = ink.borders
    return fields | {"size": list(picture.size), "crop": list(crop), "light": light}

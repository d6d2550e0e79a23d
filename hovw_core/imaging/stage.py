"""The binarize stage: from an image file to a record with its ink layers."""

from ..inputs.images import ImageSource
from ..records.runs import encode_layer, plain_layer
from ..records.schema import Record
from .decode import decode
from .display import thumbnail
from .ink import find_ink
from .layers import extra_layers
from .paper import paper_mask
from .params import BinarizeParams
from .picture import cut_region


def binarize(source: ImageSource, params: BinarizeParams, encoded: bool = True) -> Record:
    """The record of `source`. An unreadable or blank image is BadImageError.

    Unless its layers are `encoded`, it is fit only for the shapes stage in this process.
    """
    picture = decode(source.read(), untrusted=source.untrusted)
    if params.preset == "paper":
        pixels, crop = cut_region(picture, params.region)
        mask, light = paper_mask(pixels, params.polarity)
        layers = [("ink", mask)]
    else:
        ink = find_ink(picture, params)
        pixels, crop, light = ink.pixels, ink.crop, ink.light
        layers = [("ink", ink.mask), *extra_layers(ink.pixels, ink.contrast, ink.mask)]
    record = source.new_record(params.preset)
    if picture.notes:
        record["notes"] = [*record.get("notes", ()), *picture.notes]
    record["size"] = list(picture.size)
    record["crop"] = list(crop)
    record["light"] = light
    if params.thumbnails:
        record["thumbnail"] = thumbnail(pixels)
    entry = encode_layer if encoded else plain_layer
    record["layers"] = [entry(name, mask) for name, mask in layers]
    return record

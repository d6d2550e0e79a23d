"""From the bytes of a file to an upright, opaque picture, whatever its format."""

from ..errors import BadImageError
from ..inputs.formats import FORMAT_NAMES, HEAD_BYTES, sniff, unsupported_format
from .picture import Picture
from .raster import decode_raster


def decode(data: bytes) -> Picture:
    """The picture in `data`. The format is told from the content; a bad file is BadImageError."""
    head = data[:HEAD_BYTES]
    kind = sniff(head)
    if kind is None:
        raise BadImageError(_why_unreadable(head))
    if kind in ("SVG", "SVGZ"):
        from .svg import decode_svg

        return decode_svg(data)
    if kind == "PDF":
        from .pdf import decode_pdf

        return decode_pdf(data)
    return decode_raster(data, kind)


def _why_unreadable(head: bytes) -> str:
    if not head:
        return "the file is empty"
    kind = unsupported_format(head)
    if kind == "HTML":
        return "this is an HTML page, not an image; download the picture itself"
    if kind:
        return f"{kind} files are not supported; save the picture as PNG"
    return f"not an image in a supported format ({FORMAT_NAMES})"

"""From the bytes of a file to upright, opaque pictures, whatever its format."""

from collections.abc import Iterator
from functools import partial

from ..errors import BadImageError
from ..inputs.formats import FORMAT_NAMES, HEAD_BYTES, sniff, unsupported_format
from .picture import Page, Picture
from .raster import decode_raster


def decode(data: bytes, page: int | None = None, *, untrusted: bool = False) -> Picture:
    """One page of `data`, counted from 1; the first by default. A bad file is BadImageError.

    The format is told from the content. An `untrusted` file is never run as a program.
    """
    pages = _pages(data, untrusted)
    if page is not None and not 1 <= page <= len(pages):
        raise BadImageError(f"there is no page {page}: the file has {len(pages)}")
    return _read(pages, page or 1)


def decode_pages(data: bytes, *, untrusted: bool = False) -> Iterator[Picture]:
    """Every page of `data`, each decoded when it is asked for. Most formats have one."""
    pages = _pages(data, untrusted)
    for number in range(1, len(pages) + 1):
        yield _read(pages, number)


def _read(pages: list[Page], number: int) -> Picture:
    if len(pages) == 1:
        return pages[0]()
    try:
        return pages[number - 1]()._replace(page=number)
    except BadImageError as error:
        raise BadImageError(f"page {number}: {error}") from error


def _pages(data: bytes, untrusted: bool) -> list[Page]:
    head = data[:HEAD_BYTES]
    kind = sniff(head)
    if kind is None:
        raise BadImageError(_why_unreadable(head))
    if kind in ("SVG", "SVGZ"):
        from .svg import decode_svg

        return [partial(decode_svg, data)]
    if kind in ("PDF", "EPS"):
        from .pdf import pdf_pages
        from .postscript import postscript_to_pdf

        return pdf_pages(data if kind == "PDF" else postscript_to_pdf(data, untrusted))
    if kind == "PSD":
        from .psd import decode_psd

        return [partial(decode_psd, data)]
    if kind == "TIFF":
        from .tiff import tiff_pages

        return tiff_pages(data)
    return [partial(decode_raster, data, kind)]


def _why_unreadable(head: bytes) -> str:
    if not head:
        return "the file is empty"
    kind = unsupported_format(head)
    if kind == "HTML":
        return "this is an HTML page, not an image; download the picture itself"
    if kind:
        return f"{kind} files are not supported; save the picture as PDF, SVG or PNG"
    return f"not an image in a supported format ({FORMAT_NAMES})"

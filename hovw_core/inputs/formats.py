"""The picture formats that can be read, told apart by their first bytes."""

import re
import zlib

# `sniff` wants this much of a file: an SVG may open with a long licence or DOCTYPE.
HEAD_BYTES = 16384

FORMAT_NAMES = (
    "PNG, JPEG, JPEG 2000, GIF, TIFF, BMP, WebP, AVIF, HEIC, ICO, PNM, PSD, SVG, SVGZ, PDF or EPS"
)

# A file with one of these suffixes was meant as a picture, so failing to read it is an error.
IMAGE_SUFFIXES = frozenset(
    {
        *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".tif", ".tiff", ".bmp"),
        *(".webp", ".avif", ".ico", ".pbm", ".pgm", ".ppm", ".pnm", ".svg", ".svgz", ".pdf"),
        *(".heic", ".heif", ".hif", ".jp2", ".j2k", ".jpf", ".jpx", ".psd", ".psb", ".eps", ".ai"),
        *(".wmf", ".wmz", ".emf", ".emz", ".cdr", ".cmx", ".jxl", ".jxr", ".xcf", ".tga", ".pcx"),
        *(".pict", ".pct", ".icns", ".exr", ".dxf", ".odg", ".kra", ".afdesign", ".sketch"),
    }
)

_GZIP = b"\x1f\x8b"
_SIGNATURES = re.compile(
    rb"(?P<PNG>\x89PNG\r\n\x1a\n)"
    rb"|(?P<JPEG>\xff\xd8\xff)"
    rb"|(?P<GIF>GIF8[79]a)"
    rb"|(?P<TIFF>II[*+]\x00|MM\x00[*+])"
    rb"|(?P<BMP>BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00)"
    rb"|(?P<WEBP>RIFF.{4}WEBP)"
    rb"|(?P<AVIF>.{4}ftyp(?:.{4}){0,12}?avi[fs])"
    rb"|(?P<HEIC>.{4}ftyp(?:hei[cxms]|hev[cx]|m[is]f1))"
    rb"|(?P<JP2>\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51)"
    rb"|(?P<PSD>8BPS\x00[\x01\x02])"
    rb"|(?P<EPS>%!PS(?!-AdobeFont|-Adobe-\S+ Resource)|\xc5\xd0\xd3\xc6)"
    rb"|(?P<ICO>\x00\x00\x01\x00[^\x00]\x00)"
    rb"|(?P<PNM>P[1-6]\s+(?:#[^\n\r]*[\n\r]\s*)*\d+\s)"
    rb"|(?P<PDF>(?:\xef\xbb\xbf)?\s*%PDF-)",
    re.DOTALL,
)
_SVG_ROOT = re.compile(
    r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?svg[\s>/]",
    re.DOTALL,
)
_UNSUPPORTED = re.compile(
    rb"(?P<WMF>\xd7\xcd\xc6\x9a|[\x01\x02]\x00\x09\x00\x00[\x01\x03])"
    rb"|(?P<EMF>\x01\x00\x00\x00.{36} EMF)"
    rb"|(?P<CDR>RIF[FX].{4}(?:CDR|cdr)|PK\x03\x04.{26}"
    rb"(?:mimetypeapplication/x-vnd\.corel|content/(?:riffData\.cdr|root\.dat)))"
    rb"|(?P<JPEG_XL>\xff\x0a|\x00\x00\x00\x0cJXL )"
    rb"|(?P<XCF>gimp xcf )"
    rb"|(?P<HTML>(?i:(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+html|html|head|body)))",
    re.DOTALL,
)


def sniff(head: bytes) -> str | None:
    """The format of a file that starts with `head`, or None if it is no readable picture."""
    if match := _SIGNATURES.match(head):
        return match.lastgroup
    if head.startswith(_GZIP):
        return "SVGZ" if _is_svg(_unpacked(head)) else None
    return "SVG" if _is_svg(head) else None


def unsupported_format(head: bytes) -> str | None:
    """The name of a well-known format that people mistake for a readable one."""
    match = _UNSUPPORTED.match(_unpacked(head) if head.startswith(_GZIP) else head)
    return match.lastgroup.replace("_", " ") if match and match.lastgroup else None


def _unpacked(head: bytes) -> bytes:
    try:
        return zlib.decompressobj(wbits=31).decompress(head, HEAD_BYTES)
    except zlib.error:
        return b""


def _is_svg(head: bytes) -> bool:
    encoding = "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return _SVG_ROOT.match(head[:HEAD_BYTES].decode(encoding, "replace")) is not None

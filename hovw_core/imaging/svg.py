"""SVG, drawn by resvg from a checked copy that refers to nothing outside itself.

resvg opens any file that an <image> or <feImage> names, and leaves out in silence what it cannot
draw. So the document is parsed here, and resvg sees only what this module writes out again.
"""

import base64
import binascii
import re
import urllib.parse
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import webencodings

from ..errors import BadImageError
from ..inputs.formats import HEAD_BYTES, sniff
from .alpha import flatten
from .css.cascade import local_name
from .css.restyle import restyled
from .css.smil import finish_animations
from .css.tokens import undrawable
from .css.values import outside
from .picture import Picture
from .raster import decode_raster
from .repair import repaired
from .resvg import SVG_NAMESPACE, font_for, render

DRAWING_SIDE = 1024
MAX_SVG_BYTES = 32 * 2**20
MAX_SVG_ELEMENTS = 200_000  # with every <use> expanded
MAX_SVG_DEPTH = 128
_MAX_EMBEDDING = 3

_EMBEDDABLE = ("PNG", "JPEG", "GIF", "WEBP")
# Bytes that spell out "UTF-16" in ASCII are not in it; browsers take them for UTF-8.
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-16))([\w.:-]+)""")
_LINKED_SHEET = re.compile(r"""<\?xml-stylesheet[^<>]{0,200}href\s*=\s*["']([^"'#]+)""")
_TEXT_NOTE = "the SVG's text was drawn with this machine's fonts; convert it to outlines to fix it"


def decode_svg(data: bytes) -> Picture:
    """An SVG or SVGZ file, drawn with its longer side at DRAWING_SIDE."""
    markup, text = _confine(data, 0)
    font = font_for(text) if text else None
    picture = flatten(render(markup, DRAWING_SIDE, font))
    return picture._replace(notes=(_TEXT_NOTE,) if text else ())


def _confine(data: bytes, embedding: int) -> tuple[str, str]:
    """Markup that is safe to draw, and the text that it holds."""
    root = _parse(data)
    by_id = {element.get("id"): element for element in root.iter() if "id" in element.attrib}
    _count_drawn(root, by_id, {}, 0)
    with_fallback = {
        child for parent in root.iter() if local_name(parent) == "switch" for child in parent
    }
    text = []
    for element in root.iter():
        name = local_name(element)
        if not element.tag.startswith("{"):
            element.tag = f"{{{SVG_NAMESPACE}}}{name}"
        if name == "text":
            text.append(_text_of(element))
        elif name in ("foreignObject", "flowRoot"):
            if element not in with_fallback and _text_of(element):
                raise BadImageError(
                    f"the SVG has text in <{name}>, which cannot be drawn; convert it to outlines"
                )
            if element not in with_fallback and any(map(_paints, element.iter())):
                raise undrawable(f"HTML in <{name}>")
        elif name in ("image", "feImage", "use"):
            for key, link in _links(element):
                if name != "use" and link[:5].lower() == "data:":
                    inline, inner_text = _confine_embedded(link, embedding)
                    element.set(key, inline)
                    text.append(inner_text)
                elif link and (name == "image" or not link.startswith("#")):
                    raise outside(link)
                elif link[1:] in by_id and link:
                    element.set(key, link)
                else:  # resvg would take a dangling reference for a file name
                    del element.attrib[key]
    finish_animations(root)
    return ElementTree.tostring(restyled(root), encoding="unicode"), "".join(text)


def _parse(data: bytes) -> Element:
    try:
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_SVG_BYTES + 1)
        if len(data) > MAX_SVG_BYTES:
            raise BadImageError(f"the SVG is over the limit of {MAX_SVG_BYTES // 2**20} MiB")
        declared = _ENCODING.match(data)
        encoding = declared[1].decode() if declared else "utf-8"
        markup, _ = webencodings.decode(data, encoding, errors="strict")
        if sheet := _LINKED_SHEET.search(markup):
            raise outside(sheet[1])
        # expat never loads external entities, and refuses those that expand out of proportion.
        return ElementTree.fromstring(markup.lstrip())
    except (ElementTree.ParseError, zlib.error, ValueError, LookupError) as error:
        raise BadImageError(f"the SVG file is damaged or truncated ({error})") from error


def _count_drawn(
    element: Element, by_id: dict[str | None, Element], counts: dict[Element, int], depth: int
) -> int:
    """How many elements drawing `element` takes. Raises past the limits, and so on a cycle."""
    if depth > MAX_SVG_DEPTH:
        raise BadImageError(f"the SVG nests more than {MAX_SVG_DEPTH} deep, or refers to itself")
    if element not in counts:
        children = list(element)
        if local_name(element) == "use":
            children += [by_id[link[1:]] for _, link in _links(element) if link[1:] in by_id]
        count = 1
        for child in children:
            count += _count_drawn(child, by_id, counts, depth + 1)
            if count > MAX_SVG_ELEMENTS:
                raise BadImageError(f"the SVG has over {MAX_SVG_ELEMENTS} elements, the limit")
        counts[element] = count
    return counts[element]


def _confine_embedded(link: str, embedding: int) -> tuple[str, str]:
    """A data: URL checked like a file of its own and written out again, and the text in it."""
    header, _, body = link.partition(",")
    data = urllib.parse.unquote_to_bytes(body)
    if header.lower().rstrip().endswith("base64"):
        try:
            data = base64.b64decode(data + b"==")
        except binascii.Error as error:
            raise BadImageError(f"a picture inside the SVG is damaged ({error})") from error
    kind, text = sniff(data[:HEAD_BYTES]), ""
    if kind in ("SVG", "SVGZ") and embedding < _MAX_EMBEDDING:
        markup, text = _confine(data, embedding + 1)
        data, kind = markup.encode(), "svg+xml"
    elif kind in _EMBEDDABLE:
        decode_raster(data, kind)  # resvg would skip a damaged picture and allocate a huge one
        data = repaired(data, kind) or data
    else:
        raise BadImageError("a picture inside the SVG cannot be drawn; save the whole as PNG")
    return f"data:image/{kind.lower()};base64,{base64.b64encode(data).decode()}", text


def _links(element: Element) -> list[tuple[str, str]]:
    return [(key, link.strip()) for key, link in element.items() if key.endswith("href")]


def _paints(html: Element) -> bool:
    return local_name(html) == "img" or "background" in html.get("style", "")


def _text_of(element: Element) -> str:
    return "".join("".join(element.itertext()).split())

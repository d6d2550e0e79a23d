"""One declaration, turned into the plain value that resvg reads."""

from functools import lru_cache
from urllib.parse import unquote

from ...errors import BadImageError
from . import colours, transforms
from .colours import Palette, to_srgb
from .tokens import Token, Tokens, amount, function, keyword, significant, tokens_of, undrawable

PAINTS = ("fill", "stroke")
COLOURS = (*PAINTS, "color", "stop-color", "flood-color", "lighting-color")
GEOMETRY = {
    "rect": ("x", "y", "width", "height", "rx", "ry"),
    "image": ("x", "y", "width", "height"),
    "circle": ("cx", "cy", "r"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "path": ("d",),
}
# What `initial` means, for the properties that would otherwise be inherited.
INITIAL = {
    **dict.fromkeys(("fill", "color"), "black"),
    **dict.fromkeys(("stroke", "stroke-dasharray", "text-transform"), "none"),
    **dict.fromkeys(("fill-opacity", "stroke-opacity", "stroke-width"), "1"),
    **dict.fromkeys(("fill-rule", "clip-rule"), "nonzero"),
    **dict.fromkeys(("color-scheme", "paint-order", "font-weight", "font-style"), "normal"),
    **{"stroke-dashoffset": "0", "stroke-linecap": "butt", "stroke-linejoin": "miter"},
    **{"visibility": "visible", "text-anchor": "start", "font-size": "16"},
}
_OPACITIES = ("opacity", "fill-opacity", "stroke-opacity", "stop-opacity", "flood-opacity")
_NUMBERS = (
    *_OPACITIES,
    *("stroke-width", "stroke-dashoffset", "stroke-miterlimit"),
    *("x", "y", "width", "height", "rx", "ry", "cx", "cy", "r"),
)
_REFERENCES = ("clip-path", "mask", "filter", "marker-start", "marker-mid", "marker-end")
_FILTERS = (
    *("blur", "brightness", "contrast", "drop-shadow", "grayscale", "hue-rotate", "invert"),
    *("opacity", "saturate", "sepia"),
)
_KEYWORDS = (
    *("alignment-baseline", "baseline-shift", "clip-rule", "color-interpolation-filters"),
    *("color-scheme", "direction", "display", "dominant-baseline", "fill-rule", "font-size"),
    *("font-stretch", "font-style", "font-variant", "font-weight", "image-rendering"),
    *("isolation", "letter-spacing", "mask-type", "mix-blend-mode", "overflow", "paint-order"),
    *("shape-rendering", "stroke-dasharray", "stroke-linecap", "stroke-linejoin", "text-anchor"),
    *("text-decoration", "text-rendering", "text-transform", "transform-box", "transform-origin"),
    *("vector-effect", "visibility", "word-spacing", "writing-mode", "font-kerning"),
)
_VERBATIM = ("font", "font-family", "font-variation-settings")
_KNOWN_UNITS = ("", "px", "%", "em", "ex", "deg")
_CAMEL_CASE = {
    word.lower(): word
    for word in ("sRGB", "linearRGB", "crispEdges", "optimizeSpeed", "geometricPrecision")
}

DRAWN = frozenset(
    (*COLOURS, *_NUMBERS, *_REFERENCES, *_KEYWORDS, *_VERBATIM, *transforms.PROPERTIES)
) | {"d", "background-color", "background-image"}


@lru_cache(maxsize=4096)
def computed(name: str, text: str, palette: Palette) -> str | None:
    """The value of a DRAWN property, or None if a browser would drop the declaration."""
    tokens = tokens_of(text)
    if not tokens or any(token.type == "error" for token in tokens):
        return None
    if name in _VERBATIM:
        return text
    if name in COLOURS:
        return _paint(name, tokens, palette)
    if name in transforms.PROPERTIES:
        return transforms.of_property(name, tokens)
    if name.startswith("background"):
        return _background(name, tokens, palette)
    if name == "d":
        path = significant(tokens[0].arguments) if function(tokens[0]) == "path" else ()
        return str(path[0].value) if path and path[0].type == "string" else _only("none", tokens)
    if name in _NUMBERS and (len(tokens) > 1 or tokens[0].type in ("ident", "hash", "string")):
        return _only("auto", tokens)
    return " ".join(_piece(name, token, palette) for token in tokens)


def _only(word: str, tokens: Tokens) -> str | None:
    return word if list(map(keyword, tokens)) == [word] else None


def address(token: Token) -> str | None:
    """What a url() points at."""
    if function(token) == "url":
        return "".join(each.value for each in token.arguments if each.type == "string")
    return token.value if token.type == "url" else None


def outside(link: str) -> BadImageError:
    return BadImageError(
        f"the SVG refers to {link[:80]!r} outside itself, which is never read; "
        "embed it or save the picture as PNG"
    )


def _reference(link: str) -> str:
    if not link.strip().startswith("#"):
        raise outside(link)
    return f"url({unquote(link.strip())})"


def _paint(name: str, tokens: Tokens, palette: Palette) -> str | None:
    first, *rest = tokens
    if name in PAINTS and (link := address(first)) is not None:
        fallback = _paint(name, rest, palette) if rest else ""
        if fallback and not link.startswith("#"):
            return fallback
        return None if fallback is None else f"{_reference(link)} {fallback}".strip()
    if name in PAINTS and keyword(first) in ("none", "context-fill", "context-stroke"):
        return keyword(first)
    # Print programs put icc-color() or device-cmyk() after the colour for screens.
    return to_srgb(first, palette) if all(map(function, rest)) else None


def _background(name: str, tokens: Tokens, palette: Palette) -> str | None:
    if any("gradient" in function(token) or address(token) for token in tokens):
        raise undrawable("a background picture or gradient")
    if name == "background-image":
        return None
    return next(filter(None, (to_srgb(token, palette) for token in tokens)), "transparent")


def _piece(name: str, token: Token, palette: Palette) -> str:
    if (link := address(token)) is not None:
        return _reference(link)
    if (number := amount(token)) is not None and number.unit in _KNOWN_UNITS:
        return str(number.value / 100 if name in _OPACITIES and number.unit == "%" else number)
    if name == "filter" and function(token) in _FILTERS:
        inner = significant(token.arguments)
        pieces = (to_srgb(each, palette) or _piece(name, each, palette) for each in inner)
        return f"{function(token)}({' '.join(pieces)})"
    if function(token) in colours.FUNCTIONS:
        return ""  # of an underline
    if function(token) or number is not None:
        raise undrawable(f"{name}: {token.serialize()}")
    return _CAMEL_CASE.get(keyword(token), keyword(token)) or str(token.serialize())

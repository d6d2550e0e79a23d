"""Every form of colour in CSS Color 4 and 5, brought to sRGB."""

from typing import TYPE_CHECKING, NamedTuple

from tinycss2.color4 import parse_color

from .tokens import (
    Token,
    Tokens,
    amount,
    function,
    keyword,
    significant,
    split,
    tokens_of,
    undrawable,
)

if TYPE_CHECKING:
    from coloraide import Color

# Each function's space, its channels, and what a channel of 1 in that space is written as.
_SPACES = {
    "rgb": ("srgb", "rgb", (255, 255, 255)),
    "rgba": ("srgb", "rgb", (255, 255, 255)),
    "hsl": ("hsl", "hsl", (1, 100, 100)),
    "hsla": ("hsl", "hsl", (1, 100, 100)),
    "hwb": ("hwb", "hwb", (1, 100, 100)),
    **{name: (name, name[-3:], (1, 1, 1)) for name in ("lab", "lch", "oklab", "oklch")},
}
FUNCTIONS = (*_SPACES, "color", "color-mix", "light-dark", "contrast-color")
_SYSTEM = {
    name: colour
    for colour, names in {
        "#fff": "canvas field window background menu highlighttext selecteditemtext "
        "accentcolortext infobackground appworkspace activecaption inactivecaption scrollbar",
        "#000": "canvastext fieldtext windowtext menutext buttontext buttonborder marktext "
        "captiontext infotext windowframe",
        "#efefef": "buttonface buttonhighlight buttonshadow threedface",
        "#808080": "graytext",
        "#0075ff": "accentcolor highlight selecteditem",
        "#00e": "linktext",
        "#551a8b": "visitedtext",
        "#f00": "activetext",
        "#ff0": "mark",
    }.items()
    for name in names.split()
}


class Palette(NamedTuple):
    """What a colour may depend on."""

    current: str = "#000"
    dark: bool = False


def to_srgb(token: Token, palette: Palette) -> str | None:
    """The colour as rgba(), clipped as on an ordinary screen. None if a browser would reject it."""
    text = _absolute(token, palette)
    if text is None:
        return None
    plain = parse_color(text)
    if plain and plain.space == "srgb":
        levels, alpha = [level or 0 for level in plain.coordinates], plain.alpha
    else:
        try:
            colour = _colour(text).convert("srgb")
        except ValueError:
            return None
        levels, alpha = colour.coords(nans=False), colour.alpha(nans=False)
    red, green, blue = (round(255 * max(0, min(1, level))) for level in levels)
    return f"rgba({red},{green},{blue},{alpha:.4f})"


def _colour(text: str) -> "Color":
    from coloraide import Color  # slow to load, and most files never need it

    return Color(text)


def _absolute(token: Token, palette: Palette) -> str | None:
    """The colour written so that it refers to nothing else, and needs no arithmetic."""
    if keyword(token) == "currentcolor":
        return palette.current
    if token.type in ("hash", "ident"):
        return token.serialize() if parse_color(token) else _SYSTEM.get(keyword(token))
    name = function(token)
    if name not in FUNCTIONS:
        return None
    arguments = significant(token.arguments)
    try:
        if name == "light-dark":
            (light,), (dark,) = split(arguments)
            return _absolute(dark if palette.dark else light, palette)
        if name == "contrast-color":
            (ground,) = arguments
            return "#000" if _operand(ground, palette).luminance() > 0.179 else "#fff"
        if name == "color-mix":
            return _mixed(split(arguments), palette)
        if keyword(arguments[0]) == "from":
            return _relative(name, _operand(arguments[1], palette), arguments[2:])
        return _with_numbers(name, arguments, {})
    except (ValueError, IndexError, ZeroDivisionError):
        return None


def _operand(token: Token, palette: Palette) -> "Color":
    return _colour(_absolute(token, palette) or "")


def _with_numbers(name: str, arguments: Tokens, channels: dict[str, float]) -> str:
    pieces = []
    for token in arguments:
        number = amount(token, channels)
        if number is None and function(token):
            raise undrawable(token.serialize())
        pieces.append(f"{number.value:f}{number.unit}" if number else token.serialize())
    return f"{name}({' '.join(pieces)})".lower().replace("(xyz ", "(xyz-d65 ")


def _space(token: Token) -> str:
    return "xyz-d65" if keyword(token) == "xyz" else keyword(token)


def _relative(name: str, origin: "Color", arguments: Tokens) -> str:
    """Such as rgb(from red r g b / 50%)."""
    if name == "color":
        space = _space(arguments[0])
        letters, scales = "xyz" if space.startswith("xyz") else "rgb", (1, 1, 1)
    else:
        space, letters, scales = _SPACES[name]
    levels = origin.convert(space).coords(nans=False)
    channels = {c: level * scale for c, level, scale in zip(letters, levels, scales, strict=True)}
    channels["alpha"] = origin.alpha(nans=False)
    tail = () if "/" in arguments else tokens_of("/ alpha")
    return _with_numbers(name, [*arguments, *tail], channels)


def _mixed(parts: list[list[Token]], palette: Palette) -> str:
    method = parts.pop(0) if keyword(parts[0][0]) == "in" else tokens_of("in oklab")
    if len(parts) > 2:
        raise undrawable("color-mix() of more than two colours")
    colours, shares = [], []
    for part in parts:
        (colour,) = (token for token in part if amount(token) is None)
        colours.append(_operand(colour, palette))
        shares.append(next((share.value / 100 for share in map(amount, part) if share), None))
    first, second = shares
    if first is None:
        first = 0.5 if second is None else 1 - second
    if second is None:
        second = 1 - first
    hue = keyword(method[2]) if method[2:] else "shorter"
    mixed = colours[0].mix(colours[1], second / (first + second), space=_space(method[1]), hue=hue)
    mixed["alpha"] = mixed.alpha(nans=False) * min(1, first + second)
    return mixed.convert("oklab").to_string(fit=False, precision=8)

"""Calls into resvg, and the check that this machine's fonts can draw a text."""

import functools
import io
import unicodedata

import numpy as np
import resvg_py
from PIL import Image

from ..errors import BadImageError

SVG_NAMESPACE = "http://www.w3.org/2000/svg"

_COMMON_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans", "Helvetica", "FreeSans")
_IN_NO_FONT = "\U0010fffd"
_CELL = 32
_CELLS_A_ROW = 32


def render(markup: str, side: int, font: str | None) -> Image.Image:
    """The drawing, fitted into a square of `side`. `font` stands in for missing families."""
    try:
        png = resvg_py.svg_to_bytes(
            svg_string=markup,
            width=side,
            height=side,
            dpi=96,
            skip_system_fonts=font is None,
            font_family=font,
            serif_family=font,
            sans_serif_family=font,
            cursive_family=font,
            fantasy_family=font,
            monospace_family=font,
        )
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise BadImageError(f"the SVG cannot be drawn ({error})") from error
    return Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA")


def font_for(text: str) -> str:
    """An installed font family, once it is certain that every character of `text` gets drawn."""
    font = _installed_font()
    if font is None:
        raise BadImageError(
            "the SVG has text, and no font to draw it is installed; install DejaVu Sans or "
            "convert the text to outlines"
        )
    characters = sorted(c for c in set(text) if unicodedata.category(c) not in ("Cf", "Mn"))
    if missing := _undrawable(characters, font):
        raise BadImageError(
            f"the SVG has text that no installed font can draw ({missing[:20]!r}); install one "
            "or convert the text to outlines"
        )
    return font


@functools.cache
def _installed_font() -> str | None:
    return next((font for font in _COMMON_FONTS if not _undrawable(["A"], font)), None)


def _undrawable(characters: list[str], font: str) -> str:
    """Those that come out blank, or as the box that stands for a missing glyph."""
    side, per_sheet = _CELL * _CELLS_A_ROW, _CELLS_A_ROW**2 - 1
    missing = ""
    for start in range(0, len(characters), per_sheet):
        batch = [_IN_NO_FONT, *characters[start : start + per_sheet]]
        texts = "".join(
            f'<text x="{n % _CELLS_A_ROW * _CELL + 4}" y="{n // _CELLS_A_ROW * _CELL + 22}">'
            f"&#{ord(character)};</text>"
            for n, character in enumerate(batch)
        )
        markup = f'<svg xmlns="{SVG_NAMESPACE}" viewBox="0 0 {side} {side}">{texts}</svg>'
        sheet = np.asarray(render(markup, side, font).getchannel("A"), np.int16)
        cells = sheet.reshape(_CELLS_A_ROW, _CELL, -1, _CELL).swapaxes(1, 2).reshape(-1, _CELL**2)
        for character, cell in zip(batch[1:], cells[1:], strict=False):
            if not cell.any() or np.abs(cell - cells[0]).sum() < 0.05 * cells[0].sum():
                missing += character
    return missing

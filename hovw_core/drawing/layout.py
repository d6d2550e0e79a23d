"""Pictures put together from smaller pictures and text."""

import io
from collections.abc import Iterable, Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from ..errors import HovwError
from ..imaging.picture import MAX_PIXELS, MAX_SIDE

Panel = Image.Image

WHITE, TEXT, MUTED, LINE, ACCENT = "#ffffff", "#191d28", "#5b6375", "#d8dce5", "#2451c6"
MATCHED = "#e8590c"
GAP = 12

_LONGEST_TEXT = 400


def blank(width: int, height: int) -> Panel:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise HovwError(f"the picture would be too large, {width} x {height} pixels; draw less")
    return Image.new("RGB", (max(width, 1), max(height, 1)), WHITE)


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little beyond ASCII, so a system font is preferred."""
    for name in ("DejaVuSans.ttf", "Arial Unicode.ttf"):
        try:
            return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC)
        except OSError:
            continue
    return ImageFont.load_default(size)


def label(text: str, size: int = 12, colour: str = MUTED, width: int = 1200) -> Panel:
    """One line. Too long a text loses its start, as the end of a path says more."""
    text, face = " ".join(text[-_LONGEST_TEXT:].split()), font(size)
    while (length := face.getlength(text)) > width and len(text) > 2:
        text = "…" + text[max(2, int(len(text) * (1 - width / length))) :]
    panel = blank(round(length) + 1, round(size * 1.4))
    ImageDraw.Draw(panel).text((0, 0), text, colour, face)
    return panel


def paragraph(text: str, width: int, size: int = 12, colour: str = MUTED) -> Panel:
    lines = [""]
    for word in text[:_LONGEST_TEXT].split():
        if lines[-1] and font(size).getlength(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return column([label(line, size, colour, width) for line in lines], gap=0)


def row(panels: Sequence[Panel], gap: int = GAP) -> Panel:
    width = sum(panel.width + gap for panel in panels) - gap
    joined, x = blank(width, max((panel.height for panel in panels), default=1)), 0
    for panel in panels:
        joined.paste(panel, (x, 0))
        x += panel.width + gap
    return joined


def column(panels: Sequence[Panel], gap: int = GAP) -> Panel:
    height = sum(panel.height + gap for panel in panels) - gap
    joined, y = blank(max((panel.width for panel in panels), default=1), height), 0
    for panel in panels:
        joined.paste(panel, (0, y))
        y += panel.height + gap
    return joined


def flow(panels: Iterable[Panel], width: int = 1400, gap: int = GAP) -> Panel:
    """Rows that wrap like text."""
    rows: list[list[Panel]] = []
    used = width
    for panel in panels:
        if used + panel.width > width:
            rows.append([])
            used = 0
        rows[-1].append(panel)
        used += panel.width + gap
    return column([row(panels, gap) for panels in rows], gap)


def fitted(picture: Panel, side: int, border: str = LINE, weight: int = 1) -> Panel:
    """The picture in the middle of a framed square."""
    scale = 0.86 * side / max(picture.size)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    tile = blank(side, side)
    corner = (side - size[0]) // 2, (side - size[1]) // 2
    tile.paste(picture.resize(size, Image.Resampling.LANCZOS), corner)
    ImageDraw.Draw(tile).rectangle((0, 0, side - 1, side - 1), outline=border, width=weight)
    return tile


def captioned(panel: Panel, *lines: str) -> Panel:
    return column([panel, *(label(line, width=panel.width) for line in lines)], gap=2)


def titled(title: str, panel: Panel) -> Panel:
    return column([label(title, 14, ACCENT), panel], gap=6)


def as_png(sections: Sequence[Panel]) -> bytes:
    """The sections down a page, with rules between them."""
    margin = 2 * GAP
    width = max(section.width for section in sections) + 2 * margin
    page, y = blank(width, sum(section.height + 2 * margin for section in sections)), 0
    for section in sections:
        if y:
            ImageDraw.Draw(page).line((margin, y, width - margin, y), LINE)
        page.paste(section, (margin, y + margin))
        y += section.height + 2 * margin
    file = io.BytesIO()
    page.save(file, "PNG", compress_level=3)
    return file.getvalue()

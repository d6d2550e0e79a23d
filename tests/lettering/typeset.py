"""Marks with words, in Pillow's own font, which the reader was not trained on."""

import io
import math

from PIL import Image, ImageDraw, ImageFont

from hovw_core.inputs.images import ImageSource
from hovw_core.pipeline import Settings, advance

SIDE = 640


def page(ground="white"):
    return Image.new("RGB", (SIDE, SIDE), ground)


def write(picture, text, x=SIDE / 2, y=SIDE / 2, size=70, fill="black", bold=0):
    font = ImageFont.load_default(size)
    ImageDraw.Draw(picture).text((x, y), text, fill, font, "mm", stroke_width=bold)
    return picture


def write_round(picture, text, radius=230, size=64):
    """Along the top of a circle."""
    font = ImageFont.load_default(size)
    for at, letter in enumerate(text):
        along = font.getlength(text[:at]) + (font.getlength(letter) - font.getlength(text)) / 2
        mask = write(Image.new("L", picture.size), letter, y=SIDE / 2 - radius, size=size, fill=255)
        turn = -math.degrees(1.15 * along / radius)
        picture.paste("black", mask=mask.rotate(turn, Image.Resampling.BICUBIC))
    return picture


def star(picture, x=SIDE / 2, y=SIDE / 2, radius=100, points=5):
    corners = [
        (x + reach * math.sin(turn), y - reach * math.cos(turn))
        for corner in range(2 * points)
        for turn, reach in [(corner * math.pi / points, radius * (0.45 if corner % 2 else 1))]
    ]
    ImageDraw.Draw(picture).polygon(corners, "black")
    return picture


def png(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def record_of(picture, stage="shapes"):
    return advance(ImageSource.from_bytes(png(picture)), stage, Settings())

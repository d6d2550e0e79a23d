"""Drawn marks with no symmetry, and ways to dress them."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

SIDE = 200


def polygons(*shapes, holes=()):
    picture = Image.new("L", (SIDE, SIDE), 255)
    draw = ImageDraw.Draw(picture)
    for shape in shapes:
        draw.polygon(shape, fill=0)
    for hole in holes:
        draw.ellipse(hole, fill=255)
    return picture


def flag():
    return polygons([(30, 20), (180, 55), (110, 80), (150, 120), (55, 115), (55, 185), (30, 185)])


def boot():
    outline = [(50, 15), (115, 15), (110, 110), (185, 150), (180, 185), (30, 185), (55, 120)]
    return polygons(outline, holes=[(70, 40, 95, 65)])


def pieces():
    return polygons(
        [(15, 15), (90, 25), (30, 85)],
        [(115, 15), (185, 15), (185, 40), (140, 40), (140, 90), (115, 90)],
        [(20, 120), (60, 135), (90, 110), (85, 185), (55, 160), (15, 180)],
        [(120, 130), (185, 115), (170, 185), (155, 150)],
    )


def blob(seed):
    chance = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 11, endpoint=False)
    radii = chance.uniform(35, 90, len(angles))
    corners = np.stack((np.cos(angles), np.sin(angles)), 1) * radii[:, None] + SIDE / 2
    return polygons(corners.ravel().tolist())


FIGURES = {"flag": flag, "boot": boot, "pieces": pieces} | {
    f"blob-{seed}": lambda seed=seed: blob(seed) for seed in range(12)
}


def turned(picture, clockwise):
    return picture.rotate(-clockwise, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def outlined(picture):
    inner, outer = (
        picture.filter(kind(7)) for kind in (ImageFilter.MaxFilter, ImageFilter.MinFilter)
    )
    return ImageOps.invert(ImageChops.difference(inner, outer))


def on_badge(picture, ink="white", badge="black"):
    sheet = Image.new("RGB", (360, 360), "white")
    ImageDraw.Draw(sheet).ellipse((10, 10, 350, 350), fill=badge)
    sheet.paste(ink, (80, 80), ImageOps.invert(picture))
    return sheet


def in_ring(picture):
    sheet = ImageOps.expand(picture, 80, 255)
    ImageDraw.Draw(sheet).ellipse((10, 10, 350, 350), outline=0, width=10)
    return sheet


def beside_words(picture):
    sheet = Image.new("L", (820, SIDE), 255)
    sheet.paste(picture)
    ImageDraw.Draw(sheet).text((250, 50), "NORTHERN", 0, ImageFont.load_default(95))
    return sheet


def rearranged(picture):
    sheet, half = Image.new("L", (5 * SIDE // 2, SIDE), 255), SIDE // 2
    for place, (x, y) in enumerate([(half, half), (0, 0), (0, half), (half, 0)]):
        quarter = picture.crop((x, y, x + half, y + half)).rotate(90 * place)
        sheet.paste(quarter, (place * 125, place % 2 * 90))
    return sheet

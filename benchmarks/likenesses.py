"""Groups of pictures that share a name or a device and nothing else, to learn what to ignore."""

import random
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from drawings import MIN_SETS, MOTIFS, families
from icons import Icon
from PIL import Image, ImageDraw, ImageFont, ImageOps

FAMILIES, PER_FAMILY = 520, 4
SIDE = 160


class Stylist:
    def __init__(self, package: Path, fonts: Path, wordings: list[str]) -> None:
        self.chance = random.Random(0)
        self.faces = sorted(fonts.rglob("*-latin-[47]00-normal.woff"))
        self.words = [word for text in wordings for word in re.findall("[A-Za-z]{3,}", text)]
        drawn = (
            [*{icon.collection: icon for icon in icons}.values()]
            for name, icons in sorted(families(package).items())
            if not set(name.split("-")) & set(MOTIFS)
        )
        self.families = [icons for icons in drawn if len(icons) >= MIN_SETS]

    def restyled(self, wording: str) -> Image.Image | None:
        """Another mark with the start of this wording, as a rival would have it."""
        chance, words = self.chance, re.findall("[A-Za-z0-9]+", wording)
        if len(words) > 6 or sum(map(str.isalpha, "".join(words))) < 3:
            return None
        picture = self._lettering(" ".join(words[:3]))
        if chance.random() < 0.25:
            picture = self._joined(picture, self._lettering(chance.choice(self.words), 0.4), 1)
        if chance.random() < 0.55:
            picture = self._joined(
                self._device(chance.choice(chance.choice(self.families))), picture
            )
        return self._finished(picture)

    def devices(self) -> Iterator[list[Image.Image]]:
        """One thing as several icon sets draw it, mostly with words."""
        for icons in self.chance.sample(self.families, FAMILIES):
            yield [self._with_words(icon) for icon in self.chance.sample(icons, PER_FAMILY)]

    def _with_words(self, icon: Icon) -> Image.Image:
        chance, picture = self.chance, self._device(icon)
        if chance.random() < 0.15:
            picture = ImageOps.expand(picture, SIDE // 4, 255)
            ImageDraw.Draw(picture).ellipse((0, 0, *picture.size), None, 0, chance.randint(3, 12))
        if chance.random() < 0.6:
            text = " ".join(chance.choices(self.words, k=chance.choice([1, 1, 2])))
            picture = self._joined(picture, self._lettering(text, chance.uniform(0.4, 0.9)))
        return self._finished(picture)

    def _device(self, icon: Icon) -> Image.Image:
        return _cropped(icon.render(SIDE).convert("L"))

    def _lettering(self, text: str, size: float = 1) -> Image.Image:
        chance = self.chance
        text = chance.choice([str.upper, str.upper, str.title, str.lower])(text)
        lines = textwrap.fill(text, chance.choice([10, 24]), break_long_words=False)
        font = ImageFont.truetype(chance.choice(self.faces), round(64 * size))
        picture = Image.new("L", (80 * len(text) + 80, 420), 255)
        level = chance.choice([0, 0, chance.randint(0, 140)])
        ImageDraw.Draw(picture).text((40, 40), lines, level, font, align="center")
        return _cropped(picture)

    def _joined(self, first: Image.Image, second: Image.Image, below: float = 0.6) -> Image.Image:
        gap, stacked = self.chance.randint(6, 24), self.chance.random() < below
        if stacked:
            size = max(first.width, second.width), first.height + gap + second.height
            places = (
                ((size[0] - first.width) // 2, 0),
                (
                    (size[0] - second.width) // 2,
                    first.height + gap,
                ),
            )
        else:
            size = first.width + gap + second.width, max(first.height, second.height)
            places = (
                (0, (size[1] - first.height) // 2),
                (
                    first.width + gap,
                    (size[1] - second.height) // 2,
                ),
            )
        picture = Image.new("L", size, 255)
        for piece, place in zip((first, second), places, strict=True):
            picture.paste(piece, place)
        return picture

    def _finished(self, picture: Image.Image) -> Image.Image:
        if self.chance.random() < 0.15:
            picture = ImageOps.invert(ImageOps.expand(picture, self.chance.randint(10, 40), 255))
        return ImageOps.expand(picture, max(picture.size) // 80 + 1, 255)


def _cropped(picture: Image.Image) -> Image.Image:
    return picture.crop(ImageOps.invert(picture).getbbox())

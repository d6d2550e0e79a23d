"""Made-up wording, set as a logo's designer might set it."""

import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hovw_core.lettering.alphabet import BLANK, LATIN, SPACE

Pixels = NDArray[np.uint8]

HEIGHT, BASELINE, CAP_HEIGHT = 112, 70, 32  # of the sheet that a line is set on
SIDE = 72  # pixels left free at either end
OTHER_SCRIPTS = {
    **{"kana": 36, "kanji": 36, "devanagari": 12, "hangul": 3, "arabic": 3, "cyrillic": 4},
    **dict.fromkeys(("bengali", "gujarati", "tamil", "telugu"), 1.5),
}


# Logos favour plain and geometric type, so these families are drawn three times as often.
FAVOURITES = (
    "aldrich audiowide baloo-2 comfortaa days-one didact-gothic exo-2 fredoka goldman gugi inter "
    "josefin-sans jost jura krona-one league-spartan lexend-zetta maven-pro michroma montserrat "
    "montserrat-alternates museomoderno nova-square orbitron outfit oxanium poppins questrial "
    "quicksand righteous russo-one saira syncopate ubuntu unbounded urbanist zen-dots"
)


class Glyph(NamedTuple):
    pixels: Pixels
    left: int
    top: int
    advance: int
    label: int

    def scaled(self, across: float, up: float) -> "Glyph":
        height, width = self.pixels.shape
        pixels = cv2.resize(
            self.pixels, (max(1, round(width * across)), max(1, round(height * up)))
        )
        left, advance = round(self.left * across), round(self.advance * across)
        return Glyph(pixels, left, round(self.top * up), advance, self.label)


Face = dict[str, Glyph]


class Line(NamedTuple):
    sheet: Pixels
    labels: list[int]
    box: tuple[int, int, int, int]  # left, top, right and bottom of the letters


def chance(share: float) -> bool:
    return random.random() < share


def stamp(sheet: Pixels, picture: Pixels, x: int, y: int) -> None:
    """Add `picture` to `sheet` with its corner at `x`, `y`, as far as it fits."""
    picture = picture[max(0, -y) :, max(0, -x) :]
    under = sheet[max(0, y) :, max(0, x) :][: picture.shape[0], : picture.shape[1]]
    np.maximum(under, picture[: under.shape[0], : under.shape[1]], out=under)


class Typesetter:
    def __init__(self, stock: Path) -> None:
        arrays = np.load(stock)
        self.words: list[str] = arrays["words"].tolist()
        self.icons: Pixels = arrays["icons"]
        names, pixels, at = arrays["faces"].tolist(), arrays["pixels"], 0
        faces: list[Face] = [{} for _ in names]
        for face, code, label, height, width, left, top, advance in arrays["glyphs"].tolist():
            picture = pixels[at : (at := at + height * width)].reshape(height, width)
            faces[face][chr(code)] = Glyph(picture, left, top, advance, label)
        # A family of many weights is drawn more often, but not in proportion.
        sizes = Counter(family for _, family in names)
        self.faces: dict[str, list[Face]] = defaultdict(list)
        for (script, family), drawn in zip(names, faces, strict=True):
            weight = 12 if family in FAVOURITES.split() else 4
            self.faces[script] += [drawn] * round(weight / sizes[family] ** 0.5)

    def icon(self) -> Pixels:
        icon = self.icons[random.randrange(len(self.icons))]
        x, y, width, height = cv2.boundingRect(icon)
        return icon[y : y + height, x : x + width]

    def _word(self) -> str:
        kind, word = random.random(), random.choice(self.words)
        if kind < 0.3:
            return word
        if kind < 0.5:
            return word[: random.randint(2, 6)]
        if kind < 0.72:
            return word[: random.randint(2, 5)] + random.choice(self.words)[: random.randint(2, 5)]
        if kind < 0.82:
            at = random.randrange(len(word))
            return word[:at] + random.choice("abfhjkkqvwxxyyzzoi") + word[at + 1 : 8]
        if kind < 0.94:
            return "".join(random.choices(LATIN[:26].lower(), k=random.randint(1, 5)))
        number = str(random.randrange(10 ** random.randint(1, 4)))
        return random.choice([number, number, number, word[:3] + number[:2], number[0] + word[:4]])

    def _wording(self) -> str:
        words = [self._word() for _ in range(random.choices((1, 2, 3), (62, 32, 6))[0])]
        case = random.choices((str.upper, str.capitalize, str.lower), (42, 29, 29))[0]
        gap = random.choices((" ", "", "-", ".", " & ", "·", "'"), (76, 10, 5, 3, 4, 1, 1))[0]
        words = [word.upper() if chance(0.05) else case(word) for word in words]
        text = gap.join(words)[:18].strip() + (random.choice(".!®®,") if chance(0.06) else "")
        return "".join(c.swapcase() if chance(0.3) else c for c in text) if chance(0.05) else text

    def _latin(self) -> list[Glyph | None]:
        """The glyphs of a line, with None for a space."""
        face, text = random.choice(self.faces["latin"]), self._wording()
        second = random.randrange(len(text)) if chance(0.15) else -1
        small_capitals, mixed, size = chance(0.07), chance(0.04), 1.0
        glyphs: list[Glyph | None] = []
        for at, character in enumerate(text):
            if at == second or mixed:
                face = random.choice(self.faces["latin"])
                size = random.uniform(0.65, 1.1) if chance(0.4) else 1
            glyph = face.get(character)
            if character == " ":
                glyphs.append(None)
            elif glyph and small_capitals and character.islower():
                glyphs.append(face.get(character.upper(), glyph).scaled(0.78, 0.75))
            elif glyph:
                glyph = glyph._replace(label=SPACE) if character in "-.·" else glyph
                glyph = glyph if size == 1 else glyph.scaled(size, size)
                glyphs.append(self._restyled(glyph, character, at == 0))
        return glyphs

    def _restyled(self, glyph: Glyph, character: str, first: bool) -> Glyph:
        """Now and then, a letter as designers alter it."""
        height, width = glyph.pixels.shape
        if chance(0.12 if first else 0.01):
            size = random.uniform(1.1, 1.7)
            glyph = glyph.scaled(size, size)
            return glyph._replace(top=glyph.top + round(random.random() * (size - 1) * 26))
        if character in "Oo" and chance(0.07):
            disc = cv2.ellipse(
                np.zeros_like(glyph.pixels),
                ((width / 2, height / 2), (width, height), 0),
                (255,),
                -1,
            )
            icon = cv2.resize(self.icon(), (width, height))
            return glyph._replace(pixels=random.choice([disc, icon, cv2.subtract(disc, icon)]))
        if character == "A" and chance(0.1):
            bare = np.zeros_like(glyph.pixels)
            stroke = max(1, round(glyph.pixels.mean() / 255 * 11))
            corners = [(stroke // 2, height), (width // 2, 1), (width - stroke // 2, height)]
            return glyph._replace(
                pixels=cv2.polylines(bare, [np.array(corners)], False, 255, stroke)
            )
        if character == "E" and chance(0.05):
            stemless = glyph.pixels.copy()
            stemless[:, : width // 2] = stemless[:, width // 2, None]
            return glyph._replace(pixels=stemless)
        if character in "BDPR" and chance(0.06):
            stemless = glyph.pixels.copy()
            stemless[height // 5 : height * random.choice((2, 4)) // 5, : width * 2 // 5] = 0
            return glyph._replace(pixels=stemless)
        if chance(0.03):
            ends = [(random.randint(0, width), random.randint(0, height)) for _ in range(2)]
            cut = cv2.line(glyph.pixels.copy(), ends[0], ends[1], (0,), random.randint(2, 4))
            return glyph._replace(pixels=cut)
        if chance(0.015):
            return glyph._replace(pixels=_filled(glyph.pixels))
        return glyph

    def _other(self) -> list[Glyph | None]:
        script = random.choices(list(OTHER_SCRIPTS), list(OTHER_SCRIPTS.values()))[0]
        glyphs = list(random.choice(self.faces[script]).values())
        return [*random.choices(glyphs, k=random.randint(2, 6))]

    def line(self, other_script: bool = False) -> Line:
        glyphs = self._other() if other_script else self._latin()
        tracking = random.choices((0, random.uniform(-4, 3), random.uniform(2, 22)), (45, 40, 15))[
            0
        ]
        if other_script and chance(0.6):
            tracking = 0
        space = random.uniform(9, 20) + max(0, tracking)
        bounce = 4 if chance(0.05) else 0
        length = sum(glyph.advance + tracking if glyph else space for glyph in glyphs)
        sheet = np.zeros((HEIGHT, round(max(length, 8)) + 2 * SIDE), np.uint8)
        pen, labels, tops, bottoms = float(SIDE), [], [], []
        for glyph in glyphs:
            labels.append(glyph.label if glyph else SPACE)
            if glyph:
                top = BASELINE + glyph.top + random.randint(-bounce, bounce)
                stamp(sheet, glyph.pixels, round(pen) + glyph.left, top)
                tops.append(top)
                bottoms.append(top + len(glyph.pixels))
            pen += glyph.advance + tracking if glyph else space
        labels = [label for label in labels if label != BLANK]
        while labels and labels[-1] == SPACE:
            labels.pop()
        if max(labels, default=BLANK) <= SPACE:
            return self.line(other_script)
        # The finder's band may leave out the one letter that rises or falls furthest.
        spare = int(len(tops) > 3 and chance(0.3))
        top, bottom = sorted(tops)[spare], sorted(bottoms)[-1 - spare]
        left, _, width, _ = cv2.boundingRect(sheet)
        return Line(sheet, labels, (left, top, left + width, max(bottom, top + 14)))


def _filled(pixels: Pixels) -> Pixels:
    borders, _ = cv2.findContours(pixels // 128, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(pixels.copy(), borders, -1, (255,), -1), np.uint8)

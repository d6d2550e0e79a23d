"""The stock that training lines are set from: glyphs, words, and drawings that are not letters.

python stock.py FONTS ICONIFY stock.npz
"""

import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from sklearn.cluster import KMeans

from hovw_core.lettering.alphabet import CLASSES, FIRST_SHAPE, LATIN, SHAPE_CODES

sys.path.append(str(Path(__file__).parents[1]))
from icons import non_brand_icons

Pixels = NDArray[np.uint8]
Glyph = tuple[Pixels, int, int, int]  # the picture, its left and top from the pen, the advance

CAP_HEIGHT = 32
WESTERN = LATIN + LATIN[:26].lower() + "ÁÉÍÓÚÄÖÜÑÇÈÅáéíóúäöüñçèå-.,'!®·"
ICON_SETS = ["game-icons", "mdi", "ph", "tabler", "fa6-solid", "emojione-monotone", "healthicons"]
ICONS = 9000
LETTERED_ICONS = (
    "alpha letter number numeric text format file keycap button sign digit type roman abc "
    "regional japanese math hd box square circle"
)


def _range(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


KANA = _range(0x3042, 0x3093) + _range(0x30A2, 0x30F3) + "ー"
KANJI = "".join(
    bytes([row, cell]).decode("euc_jp")
    for row in range(0xB0, 0xCF)
    for cell in range(0xA1, 0xFF, 3)
)
HANGUL = _range(0xAC00, 0xD7A3)[::56]
JAPANESE = ("Noto*CJK*.ttc", "Mplus[12]-[BRL]*", "MTLmr3m*", "Reggae*", "Yusei*", "kouzan-m*su.ttf")
# Each script's characters, and the files that draw them.
SCRIPTS = {
    "kana": (KANA, JAPANESE),
    "kanji": (KANJI, JAPANESE),
    "hangul": (HANGUL, JAPANESE[:1]),
    "devanagari": (
        _range(0x905, 0x90A) + _range(0x915, 0x939) + "ािीुूेैों" * 3,
        ("Lohit-Dev*", "Sarai*", "nakula*", "Gargi*", "*-devanagari-[47]00-normal.woff"),
    ),
    "bengali": (_range(0x995, 0x9A8) + _range(0x9AA, 0x9B0), ("Lohit-Ben*",)),
    "gujarati": (_range(0xA95, 0xAA8) + _range(0xAAA, 0xAB0), ("Lohit-Guj*",)),
    "tamil": ("அஆஇஉஎகஙசஞடணதநபமயரலவழளறன", ("Lohit-Tam*",)),
    "telugu": (_range(0xC15, 0xC28), ("Lohit-Tel*",)),
    "arabic": (_range(0xFE8D, 0xFEF4), ("Kacst[BODTP]*", "DejaVuSans.ttf", "DejaVuSans-Bold.ttf")),
    "cyrillic": ("БГДЖЗИЛПФЦЧШЫЭЮЯΔΘΛΞΣΨΩбджзилфцчшыэюяαβδθλπσω", ("Liberation*", "DejaVu*")),
}
FONT_SUFFIXES = (".otf", ".ttf", ".ttc", ".woff")
LATIN_FILES = (
    "*-latin-[2479]00-normal.woff",
    "*-latin-[47]00-italic.woff",
    *("Nimbus*.otf", "URW*.otf", "P052*.otf", "C059*.otf", "Z003*.otf", "Liberation*", "DejaVu*"),
)


def _glyph(font: ImageFont.FreeTypeFont, character: str) -> Glyph:
    left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
    picture = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(picture).text((-left, -top), character, 255, font, anchor="ls")
    return np.asarray(picture), left, top, round(font.getlength(character))


def _glyphs(path: Path, characters: str, western: bool) -> dict[str, Glyph]:
    """Those of `characters` that the font has."""
    font = ImageFont.truetype(path, 40, layout_engine=ImageFont.Layout.BASIC)
    if western:
        font = font.font_variant(size=40 * CAP_HEIGHT / max(16, -_glyph(font, "H")[2]))
    missing = _glyph(font, "\U0010fffd")[0]
    drawn = {character: _glyph(font, character) for character in dict.fromkeys(characters)}
    return {
        character: glyph
        for character, glyph in drawn.items()
        if glyph[0].any() and not np.array_equal(glyph[0], missing)
    }


def _files(fonts: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(
        {
            path
            for pattern in patterns
            for path in fonts.rglob(pattern)
            if path.suffix in FONT_SUFFIXES
        }
    )


def _faces(fonts: Path) -> Iterator[tuple[str, str, dict[str, Glyph]]]:
    """Each face's script, family and glyphs."""
    for path in _files(fonts, LATIN_FILES):
        glyphs = _glyphs(path, WESTERN, western=True)
        if set(LATIN + LATIN.lower()) <= set(glyphs):
            yield "latin", path.name.split("-latin")[0].removesuffix(path.suffix), glyphs
    for script, (characters, patterns) in SCRIPTS.items():
        for path in _files(fonts, patterns):
            if len(glyphs := _glyphs(path, characters, western=False)) > 12:
                yield script, path.stem, glyphs


def _look(glyph: Glyph) -> NDArray[np.float32]:
    """A coarse map of the directions of a glyph's strokes."""
    picture = cv2.resize(np.pad(glyph[0], 3), (32, 32), interpolation=cv2.INTER_AREA)
    dy, dx = np.gradient(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 1))
    edges = np.abs(np.dstack([dx, dy, (dx + dy) / 2**0.5, (dx - dy) / 2**0.5])) ** 2
    look = np.sqrt(cv2.resize(edges, (4, 4), interpolation=cv2.INTER_AREA)).ravel()
    return np.asarray(look / np.linalg.norm(look), np.float32)


def _classes(faces: list[tuple[str, str, dict[str, Glyph]]]) -> dict[str, int]:
    """Each character's class: its letter, or its cluster of look-alikes. Signs have none."""
    looks: dict[str, list[NDArray[np.float32]]] = {}
    for script, _, glyphs in faces:
        for character, glyph in glyphs.items() if script != "latin" else ():
            if glyph[3] > 4:
                looks.setdefault(character, []).append(_look(glyph))
    means = np.array([np.mean(each, axis=0) for each in looks.values()])
    weights = [5 if character in KANA else 1 for character in looks]
    codes = KMeans(SHAPE_CODES, n_init=1, random_state=0).fit_predict(means, sample_weight=weights)
    plain = {each: unicodedata.normalize("NFD", each)[0].upper() for each in WESTERN}
    return dict(zip(looks, (FIRST_SHAPE + codes).tolist(), strict=True)) | {
        each: CLASSES.index(letter) for each, letter in plain.items() if letter in LATIN
    }


def _icons(package: Path) -> Pixels:
    lettered = set(LETTERED_ICONS.split())
    icons = [
        icon
        for icon in non_brand_icons(package, ICON_SETS)
        if not lettered & set(icon.name.split("-"))
    ]
    chosen = np.random.default_rng(0).permutation(len(icons))[:ICONS]
    drawn = (icons[number].render(96).convert("L").resize((96, 96)) for number in chosen)
    return np.array([255 - np.asarray(each) for each in drawn if min(each.tobytes()) < 64])


def _words(fonts: Path) -> list[str]:
    """English, and a third as many words of each other language."""
    words = []
    for path in sorted((fonts / "usr/share/dict").iterdir()):
        if not path.is_symlink():
            found = [w for w in path.read_text().split() if len(w) < 11 and set(w) <= set(WESTERN)]
            found = [word for word in found if "'" not in word]
            words += found[:: max(1, len(found) // (50_000 if "english" in path.name else 15_000))]
    return words


@click.command()
@click.argument("fonts", type=click.Path(exists=True, path_type=Path))
@click.argument("iconify", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def main(fonts: Path, iconify: Path, output: Path) -> None:
    faces = list(_faces(fonts))
    classes = _classes(faces)
    glyphs = [
        (face, character, glyph)
        for face, (_, _, drawn) in enumerate(faces)
        for character, glyph in drawn.items()
    ]
    np.savez(
        output,
        faces=[face[:2] for face in faces],
        glyphs=[
            (face, ord(character), classes.get(character, 0), *glyph[0].shape, *glyph[1:])
            for face, character, glyph in glyphs
        ],
        pixels=np.concatenate([glyph[0].ravel() for _, _, glyph in glyphs]),
        icons=_icons(iconify),
        words=_words(fonts),
    )
    click.echo(f"{len(faces)} faces, {len(glyphs):,} glyphs")


if __name__ == "__main__":
    main()

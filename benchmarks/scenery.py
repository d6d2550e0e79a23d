"""Hard pictures of a mark: each form takes the mark's cover, from 0 to 1, and gives a picture."""

import random
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Chance = random.Random
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
DARK = (BLACK, (18, 58, 122), (150, 20, 30), (20, 100, 50), (60, 60, 60), (90, 40, 130))
BRIGHT = ((230, 110, 20), (0, 140, 220), (220, 30, 40), (40, 160, 70))
LIGHT = (WHITE, (245, 240, 225), (250, 220, 90), (225, 230, 235))
PROSE = (
    "the parties agree that every notice under this letter is given in writing and takes effect "
    "on delivery We refer to your application of 12 March and enclose Schedule B for signature"
)


@cache
def _faces() -> list[Path]:
    fonts = Path("/usr/share/fonts")
    return sorted([*fonts.rglob("DejaVu[Ss]*.ttf"), *fonts.rglob("Liberation*.ttf")])


def _written(text: str, size: float, face: Path) -> np.ndarray:
    font = ImageFont.truetype(face, size)
    picture = Image.new("L", (int(font.getlength(text) + size), int(1.3 * size)))
    ImageDraw.Draw(picture).text((size / 8, 0), text, 255, font)
    return np.asarray(picture, np.float32) / 255


def _name(chance: Chance, size: float) -> np.ndarray:
    syllables = (chance.choice("bdfklmnprstvw") + chance.choice("aeiou") for _ in range(4))
    text = chance.choice([str.title, str.upper])("".join(syllables)[: chance.randint(4, 8)])
    return tight(_written(text, size, chance.choice(_faces())))


def tight(cover: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((cover > 0.1).view(np.uint8))
    return cover[y : y + height, x : x + width]


def _sized(cover: np.ndarray, longest: float) -> np.ndarray:
    scale = longest / max(cover.shape)
    size = [max(2, round(side * scale)) for side in cover.shape[::-1]]
    return cv2.resize(cover, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _sheet(width: float, height: float, colour=WHITE) -> np.ndarray:
    return np.full((int(height), int(width), 3), colour, np.float32)


def _paint(sheet: np.ndarray, cover: np.ndarray, x: float, y: float, colour) -> None:
    area = sheet[int(y) : int(y) + cover.shape[0], int(x) : int(x) + cover.shape[1]]
    area += cover[: area.shape[0], : area.shape[1], None] * (np.float32(colour) - area)


def _centre(sheet: np.ndarray, cover: np.ndarray, colour) -> None:
    y, x = (np.subtract(sheet.shape[:2], cover.shape)) / 2
    _paint(sheet, cover, x, y, colour)


def _noise(chance: Chance, width: int, height: int, across: float, down: float) -> np.ndarray:
    """(height, width, 1) of about unit deviation, in grains of `across` by `down` pixels."""
    shape = int(height / down) + 2, int(width / across) + 2
    grains = np.random.default_rng(chance.getrandbits(32)).standard_normal(shape, np.float32)
    return cv2.resize(grains, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]


def _surface(chance: Chance, kind: str, width: int, height: int) -> np.ndarray:
    rows, columns = np.indices((height, width))

    def noise(across: float, down: float) -> np.ndarray:
        return _noise(chance, width, height, across, down)

    if kind in ("brick", "planks"):
        high = chance.randint(16, 50) if kind == "brick" else height * 2
        long = chance.randint(45, 130)
        shifted, joint = columns + rows // high % 2 * (long // 2), chance.randint(2, 6)
        tones = np.random.default_rng(chance.getrandbits(32)).uniform(0.8, 1.2, (99, 99, 1))
        base = chance.choice([(146, 71, 52), (175, 120, 80), (110, 105, 100), (205, 180, 130)])
        wall = tones[rows // high, shifted // long] * base + 6 * noise(3, 3 if high < 99 else 80)
        mortar = chance.choice([(190, 184, 170), (70, 65, 60)]) if high < 99 else (40, 30, 20)
        wall[(rows % high < joint) | (shifted % long < joint)] = mortar
        return wall.astype(np.float32)
    if kind == "wood":
        waves = np.sin(rows[..., None] / chance.uniform(2, 9) + 1.5 * noise(200, 60))
        base = chance.choice([(119, 74, 41), (70, 45, 30), (190, 150, 100)])
        return ((1 + 0.14 * waves + 0.05 * noise(60, 2)) * base).astype(np.float32)
    base = chance.choice([(50, 60, 90), (120, 120, 125), (40, 90, 60), (170, 140, 110), (30,) * 3])
    if kind == "cloth":
        return np.float32(base) + 7 * noise(1, 9) + 7 * noise(9, 1)
    return np.float32(base) + chance.uniform(1, 9) * noise(3, 3) + 5 * noise(70, 70)


def _photographed(chance: Chance, behind: np.ndarray, card: np.ndarray, corners) -> np.ndarray:
    height, width = behind.shape[:2]
    own = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(card.shape[1::-1])
    view = cv2.getPerspectiveTransform(own, np.float32(corners))
    seen = cv2.warpPerspective(card, view, (width, height), borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpPerspective(np.ones(card.shape[:2], np.float32), view, (width, height))
    shadow = cv2.blur(np.roll(cover, (6, 5), (0, 1)), (13, 13))[..., None]
    scene = behind * (1 - chance.choice([0, 0.2, 0.45]) * shadow)
    scene += cover[..., None] * (seen - scene)
    down, across = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j].astype(np.float32)
    light = chance.uniform(-0.35, 0.35) * across + chance.uniform(-0.25, 0.25) * down
    light -= chance.uniform(0, 0.4) * ((across - 0.5) ** 2 + (down - 0.5) ** 2)
    if chance.random() < 0.25:  # the photographer's own shadow
        light -= 0.1 * np.tanh(chance.uniform(4, 12) * (across + down - chance.uniform(0.6, 1.4)))
    scene *= (light - light.max() + chance.uniform(0.85, 1))[..., None]
    scene *= np.float32(chance.choice([(1, 0.97, 0.9), (1, 1, 1), (0.93, 0.96, 1)]))
    scene = cv2.GaussianBlur(scene, (0, 0), chance.uniform(0.4, 1.2))
    return scene + chance.uniform(1, 6) * _noise(chance, width, height, 1, 1)


def letter(chance: Chance, mark: np.ndarray) -> np.ndarray:
    width = chance.choice([850, 1240, 1240, 1650])
    page, face = _sheet(width, width * chance.choice([1.29, 1.41])), chance.choice(_faces())
    height, size = len(page), width * chance.uniform(0.014, 0.021)
    logo, margin = _sized(mark, width * chance.uniform(0.06, 0.15)), width * 0.11
    x = margin + chance.choice([0, 0, 0.5, 1, chance.random()]) * (0.78 * width - logo.shape[1])
    y = height * chance.choice([0.05, 0.05, 0.05, 0.85, chance.uniform(0.2, 0.7)])
    words, top, end = PROSE.split(), height * 0.17, height * chance.uniform(0.45, 0.83)
    spacing, pauses = size * chance.uniform(1.2, 1.7), chance.choice([0, 0.15])
    while (top := top + spacing) < end:
        if y - 2.5 * size < top < y + len(logo) + size or chance.random() < pauses:
            continue
        count = int(0.78 * width / size / 2.7 * chance.choice([1, 1, 1, 1, 0.5]))
        line = _written(" ".join(chance.choices(words, k=count)), size, face)
        _paint(page, line[:, : int(0.78 * width)], margin, top, BLACK)
    colour = chance.choice(DARK + BRIGHT)
    _paint(page, logo, x, y, colour)
    if x < width / 2 and chance.random() < 0.3:
        name = _name(chance, 1.8 * size)
        _paint(page, name, x + logo.shape[1] + size, y + len(logo) / 3, colour)
    if chance.random() < 0.3:
        _paint(page, np.ones((2, int(0.78 * width)), np.float32), margin, y + len(logo) + size, 0)
    if chance.random() < 0.4:  # scanned
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), chance.uniform(-1.5, 1.5), 1)
        page = cv2.warpAffine(page, turn, (width, height), borderValue=WHITE)
        page = page * chance.uniform(0.86, 0.95) + 10 + 3 * _noise(chance, width, height, 1, 1)
    return page


def pale(chance: Chance, mark: np.ndarray) -> np.ndarray:
    tint = np.float32(chance.choice([(1, 1, 1), (1, 1, 1), (1, 0.5, 0.1), (0, 0.2, 1), (0, 1, 1)]))
    paper = np.float32(chance.choice([WHITE, WHITE, WHITE, (248, 245, 236)]))
    device, name = _sized(mark, chance.uniform(150, 340)), _name(chance, chance.uniform(70, 170))
    (high, wide), gap = device.shape, chance.uniform(12, 90)
    if chance.random() < 0.7:
        sheet = _sheet(wide + gap + name.shape[1] + 80, max(high, len(name)) + 60, paper)
        places = (40, (len(sheet) - high) / 2), (40 + wide + gap, (len(sheet) - len(name)) / 2)
    else:
        width = max(wide, name.shape[1]) + 80
        sheet = _sheet(width, high + gap + len(name) + 60, paper)
        places = ((width - wide) / 2, 30), ((width - name.shape[1]) / 2, 30 + high + gap)
    _paint(sheet, device, *places[0], paper - tint * chance.uniform(14, 60))
    _paint(sheet, name, *places[1], chance.choice(DARK))
    return sheet


def desk(chance: Chance, mark: np.ndarray) -> np.ndarray:
    width, height = chance.choice([(600, 800), (800, 600), (900, 1200)])
    paper = _sheet(width, height, chance.choice([WHITE, (245, 242, 232)]))
    device = _sized(mark, min(width, height) * chance.uniform(0.22, 0.6))
    x, y = np.subtract((width, height), device.shape[::-1]) * chance.uniform(0.35, 0.65)
    _paint(paper, device, x, y, chance.choice(DARK + BRIGHT))
    corners = np.float32([(-0.05, -0.05), (1.05, -0.05), (1.05, 1.05), (-0.05, 1.05)])
    first = chance.randrange(4)
    for side in range(first, first + chance.choice([1, 1, 1, 2, 2, 4])):
        depth, axis = chance.uniform(0.09, 0.24), 1 - side % 2
        for corner in (side % 4, (side + 1) % 4):
            inwards = 1 if corners[corner, axis] < 0.5 else -1
            corners[corner, axis] += inwards * (depth + chance.uniform(-0.05, 0.05))
    table = _surface(chance, chance.choice(["wood", "wood", "cloth", "plaster"]), width, height)
    return _photographed(chance, table, paper, corners * (width, height))


def sign(chance: Chance, mark: np.ndarray) -> np.ndarray:
    width, height = chance.choice([(800, 600), (800, 600), (600, 800), (1200, 900)])
    wall = _surface(chance, chance.choice(["brick", "brick", "planks", "plaster"]), width, height)
    ground, ink = chance.choice(LIGHT), chance.choice(DARK)
    if chance.random() < 0.35:
        ground, ink = ink, ground
    side = min(width, height) * chance.uniform(0.35, 0.7)
    card = _sheet(side * chance.choice([1, 1, 1.25]), side, ground)
    _centre(card, _sized(mark, side * chance.uniform(0.55, 0.85)), ink)
    size = np.float32(card.shape[1::-1])
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    corners += [[chance.uniform(-0.06, 0.06) * side for _ in "xy"] for _ in corners]
    corners += ((width, height) - size) * [chance.uniform(0.3, 0.7) for _ in "xy"]
    return _photographed(chance, wall, card, corners)


def checkerboard(chance: Chance, mark: np.ndarray) -> np.ndarray:
    height, cell = chance.randint(260, 700), chance.choice([5, 8, 8, 10, 10, 12, 16, 20, 25, 32])
    rows, columns = np.indices((height, int(height * chance.choice([1, 1, 1.3]))))
    greys = chance.choice([(255, 204), (255, 204), (255, 230), (254, 238), (250, 190), (153, 102)])
    shift = chance.choice([0, chance.randrange(cell)])
    board = np.float32(greys)[((rows + shift) // cell + (columns + shift) // cell) % 2]
    sheet = np.dstack([board] * 3)
    colour = chance.choice(DARK + BRIGHT if greys[0] > 200 else (BLACK, WHITE, *BRIGHT))
    _centre(sheet, _sized(mark, height * chance.uniform(0.5, 0.96)), colour)
    scale = chance.choice([1, 1, chance.uniform(0.6, 1.4)])
    return cv2.resize(sheet, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def underline(chance: Chance, mark: np.ndarray) -> np.ndarray:
    device, name = _sized(mark, chance.uniform(200, 320)), _name(chance, chance.uniform(80, 140))
    (high, wide), thick, colour = device.shape, chance.randint(6, 24), chance.choice(DARK + BRIGHT)
    foot = 40 + max(high, len(name) + 30)
    sheet, top = _sheet(wide + name.shape[1] + 140, foot + 60), foot - chance.randint(3, thick)
    touch = 40 + np.flatnonzero(device[-3:].max(axis=0) > 0.1)[-1] - 8
    start = chance.choice([touch, touch, 30])
    _paint(sheet, device, 40, foot - high, colour)
    _paint(sheet, name, wide + 40 + chance.uniform(15, 50), top - len(name) - 12, colour)
    sheet[top : top + thick, start:-30] = colour
    return sheet


def ring(chance: Chance, mark: np.ndarray) -> np.ndarray:
    device, thick = _sized(mark, 600), chance.uniform(18, 60)
    (x, y), reach = cv2.minEnclosingCircle(cv2.findNonZero((device > 0.5).view(np.uint8)))
    inner = reach - chance.uniform(0.15, 0.8) * thick
    middle, colour = int(reach + thick + 30), chance.choice(DARK + BRIGHT)
    sheet = _sheet(2 * middle, 2 * middle)
    _paint(sheet, device, middle - x, middle - y, colour)
    radii = np.hypot(*(np.indices(sheet.shape[:2]) - middle))
    sheet[(radii > inner) & (radii < inner + thick)] = colour
    return cv2.resize(sheet, (400, 400), interpolation=cv2.INTER_AREA)


def glossy(chance: Chance, mark: np.ndarray) -> np.ndarray:
    device = np.pad(_sized(mark, chance.uniform(240, 400)), 50)
    height, width = device.shape
    sheet, effect = _sheet(width, height), chance.choice(["gloss", "shadow", "both"])
    if effect != "gloss":
        moved = np.roll(device, (chance.randint(4, 16), chance.randint(0, 14)), (0, 1))
        shadow = cv2.GaussianBlur(moved, (0, 0), chance.choice([0.6, 3, 5, 9]))
        _paint(sheet, shadow * chance.uniform(0.25, 0.6), 0, 0, BLACK)
    face = _sheet(width, height, chance.choice(DARK + BRIGHT))
    if effect != "shadow":
        down, across = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j].astype(np.float32)
        upper = np.hypot(down + 0.5, across - chance.uniform(0.2, 0.6)) < chance.uniform(0.9, 1.1)
        shine = chance.choice([upper * (0.9 - down), 1 - down, np.sin(7 * down + 3 * across) ** 2])
        _paint(face, shine * chance.uniform(0.55, 0.9), 0, 0, WHITE)
        slopes = np.gradient(cv2.GaussianBlur(device, (0, 0), 3))
        face += (chance.choice([0, 400]) * (slopes[0] + slopes[1]))[..., None]
    return sheet + device[..., None] * (face.clip(0, 255) - sheet)


def label(chance: Chance, mark: np.ndarray) -> np.ndarray:
    width, height = chance.choice([(600, 800), (800, 560), (700, 700)])
    ground, inks = chance.choice([(chance.choice(LIGHT), DARK), (chance.choice(DARK), LIGHT)])
    card = _sheet(width, height, ground)
    cv2.rectangle(card, (12, 12), (width - 13, height - 13), chance.choice(inks), 4)
    bands = ["device", "name", "picture", "prose", "stripe"]
    chance.shuffle(bands)
    for band, top in zip(bands, np.linspace(30, height - 30, 6).astype(int), strict=False):
        high, ink = (height - 60) // 5 - 12, chance.choice(inks)
        if band == "device":
            _paint(card, _sized(mark, high), chance.uniform(40, width - 40 - high), top, ink)
        elif band == "name":
            _paint(card, _name(chance, 0.8 * high)[:, : width - 100], 60, top + 8, ink)
        elif band == "prose":
            for y in range(top, top + high - 16, 22):
                words = " ".join(chance.choices(PROSE.split(), k=14))
                _paint(card, _written(words, 16, _faces()[0])[:, : width - 100], 50, y, ink)
        elif band == "picture":
            blots = np.dstack([_noise(chance, width - 80, high, 25, 25) for _ in "rgb"])
            card[top : top + high, 40:-40] = 130 + 50 * blots
        else:
            card[top : top + high] = chance.choice(BRIGHT)
            _paint(card, _name(chance, 0.5 * high), width / 4, top + high / 4, WHITE)
    return np.pad(card, ((20, 20), (20, 20), (0, 0)), constant_values=255)


Form = Callable[[Chance, np.ndarray], np.ndarray]
# Each form, and the kinds of file that it is saved as.
FORMS: dict[str, tuple[Form, tuple[str, ...]]] = {
    "letter": (letter, ("pdf", "pdf", "png", "jpg")),
    "pale": (pale, ("png", "png", "jpg")),
    "desk": (desk, ("jpg",)),
    "checkerboard": (checkerboard, ("png", "jpg")),
    "underline": (underline, ("png", "png", "jpg")),
    "ring": (ring, ("png", "png", "jpg")),
    "sign": (sign, ("jpg",)),
    "glossy": (glossy, ("png", "jpg")),
    "label": (label, ("png", "jpg")),
}

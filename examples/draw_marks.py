"""Draw the example marks: ten devices, each in six forms that should find one another.

Usage: python draw_marks.py [FOLDER]

Writes FOLDER/marks/FAMILY-FORM.png and FOLDER/marks.csv. Every mark, word and owner is
invented. The lettering is drawn here too, so no font is needed.
"""

import csv
import io
import math
import sys
from pathlib import Path
from typing import NamedTuple

import resvg_py
from PIL import Image


def disc(x: float, y: float, radius: float) -> str:
    arc = f"a{radius} {radius} 0 1 0"
    return f"M{x - radius} {y}{arc} {2 * radius} 0{arc} {-2 * radius} 0Z"


def star(x: float, y: float, outer: float, inner: float, points: int) -> str:
    corners = []
    for step in range(2 * points):
        radius, angle = inner if step % 2 else outer, math.pi * step / points
        corners.append(f"{x + radius * math.sin(angle):.1f} {y - radius * math.cos(angle):.1f}")
    return f"M{'L'.join(corners)}Z"


class Family(NamedTuple):
    """A drawing is two even-odd paths in a 100 x 100 box: the body and an accent."""

    word: str
    colours: tuple[str, str]
    drawing: tuple[str, str]
    redrawn: tuple[str, str]


# fmt: off
FAMILIES = {
    "anchor": Family("LOREM", ("#14406b", "#14406b"), (
        "M45 27A13 13 0 1 1 55 27V33H72V42H55V82Q73 80 79 66L70 64L89 49L95 73L88 70Q78 92 50 98"
        "Q22 92 12 70L5 73L11 49L30 64L21 66Q27 80 45 82V42H28V33H45Z" + disc(50, 15, 6), ""), (
        "M46 22A10.5 10.5 0 1 1 54 22V30H69A4.5 4.5 0 0 1 69 39H54V86Q76 84 80 66L72 67L86 50"
        "L96 68L88 67Q84 95 50 96Q16 95 12 67L4 68L14 50L28 67L20 66Q24 84 46 86V39H31"
        "A4.5 4.5 0 0 1 31 30H46Z" + disc(50, 12.3, 5), "")),
    "bird": Family("IPSUM", ("#0f7b9c", "#0f7b9c"), (
        "M2 72Q24 70 38 58Q16 40 16 6Q44 20 58 44Q62 26 77 26Q86 26 89 33L99 37L89 42Q86 76 44 78"
        "L22 94L27 79Z" + disc(79, 35, 2.8), ""), (
        "M3 66Q22 68 36 59Q12 46 10 12Q42 18 57 42Q60 22 75 22Q85 22 88 30L98 33L88 40Q88 80 42 80"
        "L16 90L23 77Z" + disc(77, 32, 3.2), "")),
    "bolt": Family("DOLOR", ("#5b2a9d", "#e08a00"), (
        "M44 2H78L58 37H84L28 98L43 54H20Z", star(16, 20, 13, 4, 4) + star(80, 78, 13, 4, 4)), (
        "M48 3H74L57 40H80L32 97L44 56H22Z", star(20, 22, 10, 4, 4) + star(78, 76, 10, 4, 4))),
    "crown": Family("MAGNA", ("#9c1c3f", "#c98a12"), (
        "M16 72L7 34L32 51L50 24L68 51L93 34L84 72ZM50 47L57 57L50 67L43 57ZM16 78H84V88H16Z",
        disc(7, 24, 6) + disc(50, 13, 7) + disc(93, 24, 6)), (
        "M19 73L8 32Q34 66 50 22Q66 66 92 32L81 73ZM22 79H78A5 5 0 0 1 78 89H22A5 5 0 0 1 22 79Z"
        + disc(50, 59, 6), disc(7, 23, 5) + disc(50, 12, 6) + disc(93, 23, 5))),
    "fish": Family("AMET", ("#0b7a6b", "#2b8fd0"), (
        "M2 28L25 45Q32 37 40 33L38 17Q54 19 62 28Q84 30 98 54Q82 80 58 80Q36 78 25 62L2 78"
        "Q12 53 2 28ZM66 39Q56 54 66 70Q45 54 66 39Z" + disc(80, 49, 4),
        disc(88, 22, 5) + disc(95, 9, 3.5)), (
        "M3 32L24 48Q30 40 39 36L42 20Q54 23 60 31Q86 32 97 55Q84 77 56 77Q34 75 24 60L3 75L10 54Z"
        "M66 41Q59 54 66 68Q50 54 66 41Z" + disc(80, 50, 3.5), disc(90, 24, 5.5))),
    "fox": Family("TEMPOR", ("#dd5a14", "#dd5a14"), (
        "M10 4L37 26H63L90 4L88 42L98 56L66 76L50 97L34 76L2 56L12 42Z"
        "M23 47L39 53L42 63L29 58ZM77 47L61 53L58 63L71 58ZM43 76H57L50 85Z", ""), (
        "M13 3Q30 10 38 27Q50 23 62 27Q70 10 87 3Q93 24 86 43L97 58Q68 68 56 93Q50 99 44 93"
        "Q32 68 3 58L14 43Q7 24 13 3ZM25 49Q39 48 41 61Q28 61 25 49ZM75 49Q61 48 59 61Q72 61 75 49Z"
        + disc(50, 82, 4), "")),
    "key": Family("VELIT", ("#8a5a14", "#8a5a14"), (
        "M43 42H98V72H88V56H81V67H71V56H43A21.5 21.5 0 1 1 43 42Z" + disc(22.7, 49, 9.5), ""), (
        "M46 44H93A5 5 0 0 1 93 54H91V70H83V54H77V70H69V54H46A22.5 22.5 0 1 1 46 44Z"
        + disc(24, 49, 13), "")),
    "leaf": Family("NULLA", ("#2b8a3e", "#6aa81e"), (
        "M46 97V66Q42 8 97 4Q100 58 54 66V97ZM59 54Q66 32 84 18Q76 40 59 54Z",
        "M40 72Q2 72 3 32Q40 32 40 72Z"), (
        "M45 96Q45 80 47 64Q38 14 92 3Q104 54 55 66Q52 80 53 96ZM58 55Q63 32 82 17Q74 38 58 55Z",
        "M39 74Q8 78 5 40Q36 38 39 74Z")),
    "owl": Family("ENIM", ("#43397f", "#43397f"), (
        "M14 4Q26 15 50 14Q74 15 86 4V56Q86 90 50 97Q14 90 14 56ZM43 56H57L50 70Z"
        + disc(34, 38, 13.5) + disc(66, 38, 13.5), disc(34, 38, 6) + disc(66, 38, 6)), (
        "M12 6L32 16Q50 11 68 16L88 6L84 26Q100 96 50 96Q0 96 16 26ZM50 53L56 59L50 70L44 59Z"
        + disc(35, 40, 12.5) + disc(65, 40, 12.5), disc(37, 41, 5) + disc(63, 41, 5))),
    "peak": Family("AUTEM", ("#1f4e8c", "#e8590c"), (
        "M1 86L38 18L60 58L72 40L99 86ZM38 32L48 51L42 48L38 55L34 48L28 51Z", disc(76, 20, 11)), (
        "M2 82L40 14L61 54L73 42L98 82ZM40 28L51 49L40 44L29 49Z", disc(79, 23, 9))),
}

# Each letter's width, and its strokes in a box 40 high.
LETTERS = {
    "A": (34, "M0 40L17 0L34 40M6 29H28"), "D": (31, "M0 0H11A20 20 0 0 1 11 40H0Z"),
    "E": (23, "M23 0H0V40H23M0 20H19"), "G": (39, "M33 5A20 20 0 1 0 39 22H23"),
    "I": (0, "M0 0V40"), "L": (22, "M0 0V40H22"), "M": (38, "M0 40V0L19 28L38 0V40"),
    "N": (30, "M0 40V0L30 40V0"), "O": (40, disc(20, 20, 20)),
    "P": (26, "M0 40V0H14A12 12 0 0 1 14 24H0"),
    "R": (26, "M0 40V0H14A11 11 0 0 1 14 22H0M13 22L26 40"),
    "S": (26, "M24 4C14 -4 1 0 1 10C1 23 26 17 26 30C26 41 9 44 0 35"),
    "T": (28, "M0 0H28M14 0V40"),
    "U": (30, "M0 0V25A15 15 0 0 0 30 25V0"), "V": (34, "M0 0L17 40L34 0"),
}
# fmt: on

FRAMES = (
    disc(50, 50, 50),
    "M22 0H78Q100 0 100 22V78Q100 100 78 100H22Q0 100 0 78V22Q0 0 22 0Z",
    star(50, 50, 54, 54, 3),
    "M50 -2Q72 8 94 8V52Q94 88 50 104Q6 88 6 52V8Q28 8 50 -2Z",
)
INKS = ("#1c1f26", "#b3261e", "#0b6e4f", "#1a56b0", "#7a2e8e", "#b45309", "#0e6f85")
ROUND = 'fill="none" stroke-linejoin="round" stroke-linecap="round"'


def filled(drawing: tuple[str, str], body: str, accent: str) -> str:
    return "".join(
        f'<path d="{path}" fill="{colour}" fill-rule="evenodd"/>'
        for path, colour in zip(drawing, (body, accent), strict=True)
    )


def moved(art: str, transform: str) -> str:
    return f'<g transform="{transform}">{art}</g>'


def lettering(word: str, colour: str) -> tuple[str, int]:
    """The word, and its width."""
    art, x = "", 0
    for letter in word:
        width, strokes = LETTERS[letter]
        path = f'<path d="{strokes}" stroke="{colour}" stroke-width="7.5" {ROUND}/>'
        art += moved(path, f"translate({x})")
        x += width + 16
    return art, x - 16


def forms(number: int, family: Family) -> dict[str, tuple[str, float]]:
    """Each form's artwork, and its width at a height of 100."""
    inks = [INKS[(number + step) % len(INKS)] for step in range(4)]
    word, word_width = lettering(family.word, INKS[0])
    device = filled(family.drawing, *family.colours)
    reversed_device = moved(filled(family.drawing, "#fff", "#fff"), "translate(20 19) scale(.6)")
    outline = f'<path d="{"".join(family.drawing)}" stroke="{inks[1]}" stroke-width="2.4" {ROUND}/>'
    mirror = -1 if number % 2 else 1
    turn = f"rotate({(35, 180, 90, -40, 140)[number % 5]}) scale({0.86 * mirror} .86)"
    turned = moved(filled(family.drawing, inks[2], inks[2]), "translate(-50 -50)")
    return {
        "original": (device, 100),
        "wordmark": (device + moved(word, "translate(120 32)"), 122 + word_width),
        "badge": (filled((FRAMES[number % 4], ""), inks[0], "none") + reversed_device, 100),
        "outline": (outline, 100),
        "turned": (moved(turned, f"translate(50 50) {turn}"), 100),
        "redrawn": (filled(family.redrawn, inks[3], inks[3]), 100),
    }


def save(art: str, width: float, path: Path) -> None:
    box = (width + 24, 124)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-12 -12 {box[0]} {box[1]}" '
        f'width="{round(2.5 * box[0])}" height="{round(2.5 * box[1])}">{art}</svg>'
    )
    png = bytes(resvg_py.svg_to_bytes(svg_string=svg, background="#fff"))
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(64, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main(folder: Path) -> None:
    (folder / "marks").mkdir(parents=True, exist_ok=True)
    with (folder / "marks.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(("file", "serial", "family", "form", "owner", "classes", "status", "filed"))
        serial = 0
        for number, (name, family) in enumerate(FAMILIES.items()):
            for form, (art, width) in forms(number, family).items():
                serial += 1
                save(art, width, folder / "marks" / f"{name}-{form}.png")
                # A family's first two forms share an owner; the look-alikes belong to others.
                owner = number if form in ("original", "wordmark") else 10 + serial * 7 % 16
                classes = sorted({(9, 25, 35, 42, 30)[step % 5] for step in (number, serial)})
                table.writerow(
                    (
                        *(f"{name}-{form}.png", f"{serial:05}", name, form),
                        f"Example Owner {chr(ord('A') + owner)}",
                        ";".join(map(str, classes)),
                        "dead" if serial % 7 == 0 else "live",
                        f"{2008 + serial * 5 % 17}-{1 + serial % 12:02}-{1 + serial * 11 % 28:02}",
                    )
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

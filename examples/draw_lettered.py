"""Draw the lettered example marks, and list the word marks that go with them.

Usage: python draw_lettered.py [FOLDER]

Writes FOLDER/lettered/FAMILY-FORM.png and FOLDER/names.csv. Every name is invented.
"""

import csv
import sys
from pathlib import Path

from draw_marks import FAMILIES, INKS, filled, lettering, moved, save
from PIL import Image, ImageDraw, ImageFont

# A name; another spelling, for the typed picture; and two more, for the word marks.
NAMES = (
    ("VELUMAR", "Vellumar", "VELOOMAR", "VELU MAR"),
    ("TRISODEN", "Trysoden", "TRIZODEN", "TRISODEN PLUS"),
    ("GRANOPIL", "Granopyl", "GRANNOPILL", "PIL GRANO"),
    ("DUMESTRA", "Doomestra", "DÜMESTRA", "MY DUMESTRA"),
    ("PLENAVID", "Plenavit", "ПЛЕНАВИД", "PLENA-VID"),
    ("MORUTEGA", "Morutiga", "MORUTEGHA", "MORUTEGALABS"),
)


def typed(word: str, colour: str, path: Path) -> None:
    font = ImageFont.load_default(72)
    picture = Image.new("RGB", (round(font.getlength(word)) + 40, 130), "white")
    ImageDraw.Draw(picture).text((20, 20), word, colour, font)
    picture.quantize(32).save(path, optimize=True)


def main(folder: Path) -> None:
    (folder / "lettered").mkdir(parents=True, exist_ok=True)
    rows = [("id", "wording", "classes", "status")]
    for number, (name, respelled, sounding, changed) in enumerate(NAMES):
        family, ink = name.lower(), INKS[number]
        start = folder / "lettered" / family
        word, width = lettering(name, ink)
        device = filled([*FAMILIES.values()][number].redrawn, ink, ink)
        save(device + moved(word, "translate(120 32)"), 122 + width, Path(f"{start}-device.png"))
        panel = f'<rect y="10" width="{width + 60}" height="80" rx="20" fill="{ink}"/>'
        light = moved(lettering(name, "#fff")[0], "translate(30 30)")
        save(panel + light, width + 60, Path(f"{start}-panel.png"))
        typed(respelled, INKS[number + 1], Path(f"{start}-typed.png"))
        rows += [
            (f"{family}-sound", sounding, "9", "live"),
            (f"{family}-words", changed, "25", "live"),
        ]
    with (folder / "names.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

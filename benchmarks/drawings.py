"""Render the drawings behind the built-in model, and a test set of motifs drawn by many hands.

    python benchmarks/drawings.py ICONIFY_PACKAGE OUT

OUT/training has a folder for each icon name, holding that icon as several sets draw it, and loose
unlabelled marks: lettering and the CC0 Simple Icons; OUT/families.tsv lists the former.
OUT/motifs has MOTIF-N.png, in six forms, for names that are kept out of the training folder.
Both take their labels from the icon sets' own names.
"""

import random
import re
import string
from collections import defaultdict
from pathlib import Path

import click
from icons import Icon, non_brand_icons, read_collection
from PIL import Image, ImageDraw, ImageFont

COLLECTIONS = """
    material-symbols mdi ph fluent mingcute ri lucide iconoir bi ion carbon solar hugeicons
    icon-park-outline icon-park-solid heroicons majesticons tdesign uil f7 game-icons healthicons
    pinhead fluent-emoji-high-contrast noto twemoji fluent-emoji-flat emojione-monotone openmoji
    streamline fa7-solid la jam mynaui teenyicons
""".split()  # noqa: SIM905
MOTIFS = """
    anchor crown castle globe hourglass key lightbulb shield skull trophy umbrella bell bicycle
    biohazard bird bone butterfly cactus carrot cat cube dna duck eye feather fire fish hammer
    heart horse infinity leaf magnet medal rabbit tooth tree wrench yin-yang guitar moon rainbow
    sailboat scissors sun banana mountain rose droplet seedling
""".split()  # noqa: SIM905
STYLE = re.compile(r"-(24-)?(fill|filled|solid|outline|outlined|line|bold|linear|regular)$")
VARIANT = re.compile(r"\d|skin|flag|-(thin|light|duotone|sharp|rounded|broken|twotone)$")
MIN_SETS, PER_FAMILY, PER_MOTIF, WORDS = 4, 7, 12, 700
SIDE = 192
FORMS = ("alone", "ringed", "upside down", "stretched", "words under", "words across")


def families(package: Path) -> dict[str, list[Icon]]:
    by_name = defaultdict(list)
    for icon in non_brand_icons(package, COLLECTIONS):
        name = STYLE.sub("", icon.name)
        if not VARIANT.search(name):
            by_name[name].append(icon)
    return by_name


def lettering(chance: random.Random, fonts: list[Path]) -> Image.Image:
    """A letter, some initials or a made-up word."""
    length = chance.choice([1, 1, 1, 2, 3, 4, 5, 6, 7, 9])
    letters = "".join(chance.choices(string.ascii_lowercase + "aaeeiiooulnrst", k=length))
    text = chance.choice([str.lower, str.upper, str.title])(letters)
    font = ImageFont.truetype(chance.choice(fonts), 140 if length < 3 else 80)
    left, top, right, bottom = map(int, font.getbbox(text))
    picture = Image.new("L", (right - left + 16, bottom - top + 16), 255)
    ImageDraw.Draw(picture).text((8 - left, 8 - top), text, 0, font)
    return picture


def dressed(icon: Icon, number: int, chance: random.Random, fonts: list[Path]) -> Image.Image:
    """A motif as registers have it: alone, ringed, upside down, stretched or with words."""
    device = icon.render(SIDE).convert("L")
    form = FORMS[number % len(FORMS)]
    if form == "upside down":
        device = device.rotate(180)
    elif form == "stretched":
        device = device.resize((round(SIDE * chance.choice([0.7, 1.4])), SIDE))
    picture = Image.new("L", (2 * SIDE, 2 * SIDE), 255)
    picture.paste(device, (SIDE - device.width // 2, SIDE - device.height // 2))
    draw, font = ImageDraw.Draw(picture), ImageFont.truetype(chance.choice(fonts), SIDE // 5)
    word = "".join(chance.choices(string.ascii_uppercase, k=chance.randint(4, 8)))
    if form == "ringed":
        draw.ellipse([0.28 * SIDE] * 2 + [1.72 * SIDE] * 2, outline=0, width=chance.randint(4, 14))
    elif form == "words under":
        draw.text((SIDE, 1.55 * SIDE), word, 0, font, anchor="mt")
    elif form == "words across":
        draw.text((SIDE, SIDE), word, 0, font, anchor="mm", stroke_width=5, stroke_fill=255)
    return picture


def save(picture: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, compress_level=1)


@click.command()
@click.argument("package", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--fonts",
    type=click.Path(exists=True, path_type=Path),
    default="/usr/share/fonts/truetype",
    help="A folder that holds the DejaVu and Liberation fonts.",
)
def main(package: Path, out: Path, fonts: Path) -> None:
    chance = random.Random(0)
    faces = sorted([*fonts.rglob("DejaVu[Ss]*.ttf"), *fonts.rglob("Liberation*.ttf")])
    for name, icons in sorted(families(package).items()):
        one_a_set = list(
            {icon.collection: icon for icon in chance.sample(icons, len(icons))}.values()
        )
        if name in MOTIFS:
            for number, icon in enumerate(one_a_set[:PER_MOTIF], 1):
                picture = dressed(icon, number, random.Random(f"{name} {number}"), faces)
                save(picture, out / "motifs" / f"{name}-{number}.png")
        elif len(one_a_set) >= MIN_SETS and not set(name.split("-")) & set(MOTIFS):
            for icon in chance.sample(icons, min(len(icons), PER_FAMILY)):
                path = out / "training" / name / f"{icon.collection}--{icon.name}.png"
                save(icon.render(SIDE), path)
    for icon in read_collection(package, "simple-icons"):
        save(icon.render(SIDE), out / "training" / f"brand-{icon.name}.png")
    for number in range(WORDS):
        save(lettering(chance, faces), out / "training" / f"lettering-{number}.png")
    rows = [
        f"{path.relative_to(out)}\t{path.parent.name}\n"
        for path in sorted(out.glob("training/*/*.png"))
    ]
    (out / "families.tsv").write_text("id\tfamily\n" + "".join(rows))


if __name__ == "__main__":
    main()

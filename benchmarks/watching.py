"""What `hovw-watch` reports with its default threshold.

    python benchmarks/watching.py DATA WORK [--fonts FOLDER] [--max-chance P]

Real disputes and brand pairs: the contested marks are the portfolio, and the register is the new
filings. Any alert but the labelled one counts as false. Typed names: 20 names among 1,500 unlike
ones in the same font, and the same 20 in another font.
"""

import random
import subprocess
from pathlib import Path

import click
import orjson
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz import fuzz, process
from timing import ENVIRONMENT, cost_of

from hovw_core import Index
from hovw_core.metadata.tables import read_table

PORTFOLIO, FILINGS = 20, 1500
UNLIKE = 60  # the most that an unlike name scores in rapidfuzz's ratio against one of the portfolio


def watch(work: Path, name: str, portfolio: Path, filings: Path, right: set, joined, more) -> None:
    index, state = work / f"{name}.idx", work / f"{name}.watch"
    if not index.exists():
        cost_of("hovw-index", "build", index, filings, "--no-thumbnails", *joined)
    state.unlink(missing_ok=True)
    command = "hovw-watch", index, portfolio, "--state", state, *joined, *more
    written = subprocess.run(command, env=ENVIRONMENT, capture_output=True).stdout
    alerts = {(hit["query"], hit["id"]) for hit in map(orjson.loads, written.splitlines())}
    queries, false = {query for query, _ in right}, len(alerts - right)
    with Index(index) as opened:
        rate = 1000 * false / (len(queries) * len(opened))
    caught = len({query for query, _ in alerts & right})
    click.echo(
        f"{name}: {caught} of {len(queries)} ({caught / len(queries):.3f}), "
        f"{false} false alerts ({rate:.2f} for a portfolio mark in 1,000 filings)"
    )


def pairs_of(folder: Path) -> set[tuple[str, str]]:
    rows = read_table(folder / "pairs.tsv", ["query"])
    return {(str(folder / row["query"]), str(folder / row["relevant"])) for _, row in rows}


def typed(name: str, font: Path, folder: Path) -> str:
    face = ImageFont.truetype(font, 64)
    picture = Image.new("L", (round(face.getlength(name)) + 40, 120), 255)
    ImageDraw.Draw(picture).text((20, 20), name, 0, face)
    folder.mkdir(parents=True, exist_ok=True)
    picture.save(folder / f"{name}.png")
    return str(folder / f"{name}.png")


def typed_names(table: Path, fonts: Path, work: Path) -> set[tuple[str, str]]:
    wordings = {row.get("wording", "").upper() for _, row in read_table(table, ["id"])}
    names = sorted(
        name for name in wordings if name.isascii() and name.isalpha() and 4 < len(name) < 11
    )
    random.Random(0).shuffle(names)
    ours = names[:PORTFOLIO]
    others = (n for n in names if process.extractOne(n, ours, scorer=fuzz.ratio)[1] <= UNLIKE)
    same, other = (next(fonts.rglob(name)) for name in ("DejaVuSans-Bold.ttf", "DejaVuSerif.ttf"))
    for _, name in zip(range(FILINGS), others, strict=False):
        typed(name, same, work / "filings")
    return {(typed(n, same, work / "portfolio"), typed(n, other, work / "filings")) for n in ours}


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
@click.option("--fonts", type=click.Path(exists=True, path_type=Path), default="/usr/share/fonts")
@click.option("--max-chance", help="Another threshold than the default.")
def main(data: Path, work: Path, fonts: Path, max_chance: str | None) -> None:
    more = ("--max-chance", max_chance) if max_chance else ()
    right = typed_names(data / "names" / "register.tsv", fonts, work)
    watch(work, "typed", work / "portfolio", work / "filings", right, (), more)
    real = data / "oppositions"
    for name, folder, joined in (
        ("oppositions", real, ("--metadata", real / "wording.tsv")),
        ("brands", data / "brands", ()),
    ):
        watch(work, name, folder / "queries", folder / "register", pairs_of(folder), joined, more)


if __name__ == "__main__":
    main()

"""The paper's figure 5: for each query, a row of every method's first hits.

The query is framed in blue, its class in green, and other marks in red with a filled corner.
"""

import argparse
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from folds import WHOLE, queries, read_folds
from PIL import Image, ImageDraw, ImageOps
from script import run

from hovw_core.errors import HovwError
from hovw_core.evaluation.naming import match_names
from hovw_core.imaging.display import display_picture
from hovw_core.inputs.images import ImageSource
from hovw_core.records.jsonl import read_objects
from hovw_core.runtime.atomic import write_bytes

SIDE, FRAME, GAP, CAPTION = 64, 4, 4, 130
STEP = SIDE + 2 * FRAME + GAP
BLUE, GREEN, RED = "#1f5fd6", "#1a9641", "#d7191c"


def tile(source: ImageSource, colour: str) -> Image.Image:
    picture = Image.fromarray(display_picture(source.read(), SIDE)[0]).convert("RGB")
    pixels = np.asarray(picture)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    square = ImageOps.pad(picture, (SIDE, SIDE), color=tuple(np.median(border, 0).astype(int)))
    framed = ImageOps.expand(square, FRAME, colour)
    if colour == RED:  # for readers who cannot tell red from green
        ImageDraw.Draw(framed).polygon([(0, 0), (5 * FRAME, 0), (0, 5 * FRAME)], RED)
    return framed


def draw(
    rows: Sequence[tuple[str, str, Sequence[str]]],
    classes: Mapping[str, str | None],
    sources: Mapping[str, ImageSource],
) -> Image.Image:
    """Each row is a caption, a query and its hits."""
    longest = max(len(hits) for _, _, hits in rows)
    sheet = Image.new("RGB", (CAPTION + STEP * (1 + longest), STEP * len(rows) + GAP), "white")
    for row, (caption, query, hits) in enumerate(rows):
        top = GAP + row * STEP
        ImageDraw.Draw(sheet).text((GAP, top + SIDE // 2), caption, "black", font_size=14)
        colours = [GREEN if classes[hit] == classes[query] else RED for hit in hits]
        for column, (mark, colour) in enumerate(zip([query, *hits], [BLUE, *colours], strict=True)):
            sheet.paste(tile(sources[mark], colour), (CAPTION + column * STEP, top))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the Makefile's OUT")
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--queries", nargs="*", help="file names; by default the first mark")
    parser.add_argument("--top", type=int, default=20)
    options = parser.parse_args()
    table = read_folds(str(options.out / "folds.jsonl"))
    asked = [row["id"] for row in queries(table, WHOLE)]
    names = options.queries or asked[:1]
    found = match_names(names, asked)
    if unknown := [name for name in names if name not in found]:
        raise HovwError(f'no mark with a class is named "{unknown[0]}"')

    hits = defaultdict(list)
    for method in options.methods:
        for _, hit in read_objects(options.out / "hits" / f"{method}.jsonl"):
            if hit["rank"] <= options.top:
                hits[hit["query"], method].append(hit["id"])
    sources = {
        record["id"]: ImageSource.from_record(record)
        for _, record in read_objects(options.out / "masks.jsonl")
    }
    rows = [
        (method, found[name], hits[found[name], method])
        for name in names
        for method in options.methods
    ]
    picture = io.BytesIO()
    draw(rows, {row["id"]: row["class"] for row in table}, sources).save(picture, "PNG")
    write_bytes(options.out / "sheet.png", picture.getvalue())


if __name__ == "__main__":
    run(main)

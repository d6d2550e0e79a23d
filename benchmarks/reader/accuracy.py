"""How many of a register's words the reader finds, and its time beside pHash's.

    python benchmarks/reader/accuracy.py DATA

DATA/oppositions holds register/ and wording.tsv. Words count if they have three Latin characters.
"""

import csv
import re
import time
import unicodedata
from pathlib import Path

import click
import imagehash
import numpy as np
from PIL import Image
from rapidfuzz import fuzz

from hovw_core.imaging.contours import trace_layers
from hovw_core.inputs.images import ImageSource
from hovw_core.lettering.stage import lettering_of
from hovw_core.pipeline import Settings, advance
from hovw_core.runtime.threads import one_blas_thread

NEARLY = 75  # out of 100


def words_of(wording: str) -> list[str]:
    letters = unicodedata.normalize("NFD", wording.upper())
    return re.findall("[A-Z0-9]{3,}", "".join(c for c in letters if not unicodedata.combining(c)))


def likeness(word: str, read: str) -> float:
    return (fuzz.partial_ratio if len(read) >= len(word) else fuzz.ratio)(word, read)


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@one_blas_thread()
def main(data: Path) -> None:
    folder = data / "oppositions"
    with (folder / "wording.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        wordings = {row["file"]: row["wording"] for row in rows}
    shares, costs = [], []
    for path in sorted((folder / "register").iterdir()):
        layers = trace_layers(advance(ImageSource.from_path(path), "binarize", Settings()))
        began = time.thread_time()
        lines = lettering_of(layers)
        between = time.thread_time()
        imagehash.phash(Image.open(path), hash_size=16)
        costs.append((between - began, time.thread_time() - between))
        lines.sort(key=lambda line: line["box"][1])
        read = "".join(line["text"] for line in lines).replace(" ", "")
        if found := [likeness(word, read) for word in words_of(wordings.get(path.name, ""))]:
            shares.append((np.mean(np.equal(found, 100)), np.mean(np.array(found) >= NEARLY)))
    exactly, nearly = np.mean(shares, axis=0)
    reading, hashing = np.mean(costs[20:], axis=0)  # the first few load code
    click.echo(f"{len(shares):,} marks: {exactly:.3f} of words read exactly, {nearly:.3f} nearly")
    click.echo(f"{1000 * reading:.1f} ms a mark, {reading / hashing:.1f} times pHash's time")


if __name__ == "__main__":
    main()

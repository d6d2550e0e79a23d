"""The real disputes in a data folder, as descriptors, and how well they are ranked."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from hovw_core.channels.wording.descriptor import pack


@dataclass
class Disputes:
    name: str
    marks: list[bytes]
    queries: list[bytes | None]  # None where a picture has no wording
    right: list[np.ndarray]  # for each query, positions in `marks`; may be empty
    groups: np.ndarray  # for each query, a number that those with one right answer share


def table(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def real_names(data: Path) -> list[str]:
    """The wording of both registers."""
    pictures = {path.name for path in (data / "oppositions/register").iterdir()}
    figurative = [
        text for file, text in table(data / "oppositions/wording.tsv") if file in pictures
    ]
    return [text for _, text in table(data / "names/register.tsv")] + figurative


def word_marks(data: Path) -> Disputes:
    """A mark with the same wording as the right one counts too."""
    register, asked = (dict(table(data / f"names/{file}.tsv")) for file in ("register", "queries"))
    pairs = table(data / "names/pairs.tsv")
    folded = np.array([text.casefold() for text in register.values()], object)
    return Disputes(
        "names",
        [pack([text]) for text in register.values()],
        [pack([asked[query]]) for query, _ in pairs],
        [np.flatnonzero(folded == register[mark].casefold()) for _, mark in pairs],
        np.unique([mark for _, mark in pairs], return_inverse=True)[1],
    )


def oppositions(data: Path, given: bool, lettering: tuple[Path, ...] = ()) -> Disputes:
    """With the wording of wording.tsv if `given`, and the lines in the records of `lettering`."""
    wording = dict(table(data / "oppositions/wording.tsv")) if given else {}
    records = [orjson.loads(line) for path in lettering for line in path.read_bytes().splitlines()]
    lines = {Path(record["id"]).name: record.get("lettering", []) for record in records}

    def describe(file: str) -> bytes | None:
        return pack([wording.get(Path(file).name, "")], lines.get(Path(file).name, []))

    files = sorted(path.name for path in (data / "oppositions/register").iterdir())
    marks = {file: descriptor for file in files if (descriptor := describe(file))}
    pairs, kept = table(data / "oppositions/pairs.tsv"), np.array(list(marks))
    sources = ["given"] * given + ["read"] * bool(lettering)
    return Disputes(
        f"oppositions, {' and '.join(sources)}",
        list(marks.values()),
        [describe(query) for query, _ in pairs],
        [np.flatnonzero(kept == Path(mark).name) for _, mark in pairs],
        np.unique([mark for _, mark in pairs], return_inverse=True)[1],
    )


def rank(distances: np.ndarray, right: np.ndarray) -> float:
    """Of the best right answer, behind all that tie with it."""
    if not len(right):
        return np.inf
    return 1 + np.count_nonzero(np.delete(distances, right) <= distances[right].min())


def recalls(ranks) -> str:
    return "  ".join(f"R@{k} {np.mean(np.asarray(ranks) <= k):.3f}" for k in (1, 10, 100))

"""Fit hovw_core/search/fusion.json: the tables of chances, and how the look meets the name.

    python benchmarks/fusion.py DATA WORK [OUT]

DATA holds oppositions/, names/ and brands/. WORK keeps indexes and distances between runs, so empty
it when a channel changes. The chances are counted among the marks of each register, and the table
takes the highest, so that a grade holds for any of them. Only the three numbers of `Either` are
fitted to labelled pairs.
"""

from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import orjson
from timing import cost_of

from hovw_core.channels.chances import Chances
from hovw_core.channels.protocol import Aim
from hovw_core.channels.shape.model import builtin_model
from hovw_core.index.reader import Reader
from hovw_core.metadata.tables import read_table
from hovw_core.search.fusion import BOTH, FITTED, SHAPE, UNRELATED, WORDING, Either, fitted
from hovw_core.search.scoring import Candidates, Scoring

SAMPLE = 500  # marks of a register that are compared with all its others
MEASURED = 60  # of the nearest by their estimates, whose outlines are aligned
COPY = {SHAPE: 0.1, WORDING: 0.015}  # a register has series and refilings, which are not unrelated
SHARES = np.geomspace(1e-5, 1, 51)
TRIED = {
    "look": (0.7, 0.75, 0.8, 0.9),
    "name_beside_look": (0.2, 0.3),
    "look_beside_name": (0.05, 0.08, 0.12),
}


class Table(NamedTuple):
    """Each channel's (queries, marks) distances, NaN where either lacks it."""

    shape: np.ndarray
    wording: np.ndarray
    queries: np.ndarray
    marks: np.ndarray
    named: np.ndarray  # which queries have wording


def distances(work: Path, asked: Path, register: Path) -> Table:
    kept = work / f"{asked.stem}-in-{register.stem}.npz"
    if kept.exists():
        return Table(**np.load(kept))
    with Reader(asked) as one, Reader(register) as other, one.snapshot() as ours:
        keys = ours.keys()[:: ours.count // SAMPLE if asked == register else 1]
        queries = ours.entries(keys, pictures=False)
        with other.snapshot() as theirs:
            marks, ids = Candidates(theirs, theirs.keys()), theirs.ids(theirs.keys())
            channels = [theirs.channels[name] for name in (SHAPE, WORDING)]
            found = {c.name: np.full((len(keys), len(ids)), np.nan, np.float32) for c in channels}
            for row, query in enumerate(queries):
                scoring = Scoring(query.descriptors[0], channels, marks, Aim())
                for name, estimates in scoring.estimates().items():
                    nearest = np.argsort(estimates)[:MEASURED]
                    found[name][row] = estimates
                    found[name][row, nearest] = scoring.distances(nearest)[name]
    named = [WORDING in query.descriptors[0] for query in queries]
    table = Table(*found.values(), *map(np.array, ([q.id for q in queries], ids, named)))
    np.savez(kept, **table._asdict())
    return table


def indexed(work: Path, name: str, *arguments) -> Path:
    if not (path := work / f"{name}.idx").exists():
        cost_of("hovw-index", "build", path, "--no-thumbnails", *arguments)
    return path


def unrelated(table: Table, found: np.ndarray) -> np.ndarray:
    copies = (table.shape < COPY[SHAPE]) | (table.wording < COPY[WORDING])
    return np.nan_to_num(found[~copies], nan=np.inf)


def highest(samples: list[np.ndarray]) -> Chances:
    """Marks that could not be compared count among the pairs, as they do in a search."""
    limits = []
    for sample in samples:
        farthest = sample[np.isfinite(sample)].max()
        counted = Chances.counted(np.minimum(sample, farthest))
        limits.append(np.interp(np.log(SHARES), np.log(counted.shares), counted.distances))
    # The last row is the farthest pair of all, so that no order is lost.
    nearest = np.append(np.min(limits, axis=0)[:-1], np.max(limits))
    return Chances.through(nearest[nearest > 0], SHARES[nearest > 0])


def right_answers(table: Table, pairs: Path) -> np.ndarray:
    queries, marks = ({Path(n).as_posix(): at for at, n in enumerate(ids)} for ids in table[2:4])
    right = np.zeros(table.shape.shape, np.bool_)
    for _, row in read_table(pairs, ["query"]):
        query, mark = (str(pairs.parent / row[name]) for name in ("query", "relevant"))
        right[queries[query], marks[mark]] = True
    return right


def fused(table: Table, chances: dict[str, Chances], either: Either) -> np.ndarray:
    """Of the queries that have wording."""
    name = chances[WORDING].onto(chances[SHAPE], table.wording[table.named])
    return either(*(np.nan_to_num(d, nan=UNRELATED) for d in (table.shape[table.named], name)))


def ranks(table: Table, right: np.ndarray, found: np.ndarray) -> np.ndarray:
    everyone = table.shape.copy()
    everyone[table.named] = found
    return (everyone <= np.where(right, everyone, np.inf).min(axis=1)[:, None]).sum(axis=1)


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path), default=FITTED)
def main(data: Path, work: Path, out: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    real, brands = data / "oppositions", data / "brands"
    given = "--metadata", real / "wording.tsv"
    within, labelled = {}, {}
    for name, folder, more in (("read", real, ()), ("given", real, given), ("brands", brands, ())):
        register, queries = (
            indexed(work, f"{name}-{part}", folder / part, *more)
            for part in ("register", "queries")
        )
        within[name], table = (distances(work, each, register) for each in (register, queries))
        labelled[name] = table, right_answers(table, folder / "pairs.tsv")
    altered = distances(work, indexed(work, "altered", brands / "altered"), register)
    labelled["altered"] = altered, right_answers(altered, brands / "altered.tsv")
    names = indexed(work, "names", data / "names" / "register.tsv")
    named = [*within.values(), distances(work, names, names)]
    named = [Table(t.shape[t.named], t.wording[t.named], *t[2:4], t.named[t.named]) for t in named]
    chances = {
        SHAPE: highest([unrelated(table, table.shape) for table in within.values()]),
        WORDING: highest([unrelated(table, table.wording) for table in named]),
    }

    def ranked(either: Either) -> dict[str, np.ndarray]:
        return {n: ranks(t, right, fused(t, chances, either)) for n, (t, right) in labelled.items()}

    table, right = labelled["brands"]
    firsts_by_shape = np.mean(ranks(table, right, table.shape[table.named]) == 1)

    def merit(either: Either) -> tuple[bool, float]:
        """Wording must cost the brands no first hits. Then a smooth stand-in for R@1 and R@10."""
        found = ranked(either)
        soft = sum(np.mean(1 / each + 1 / (1 + (each / 10) ** 2)) for each in found.values())
        return np.mean(found["brands"] == 1) >= firsts_by_shape, soft

    either = max((Either(*values) for values in product(*TRIED.values())), key=merit)
    chances[BOTH] = highest([unrelated(t, fused(t, chances, either)) for t in named[:-1]])
    for name, found in ranked(either).items():
        click.echo(f"{name}: R@1 {np.mean(found <= 1):.3f}, R@10 {np.mean(found <= 10):.3f}")
    tables = {name: [[float(f"{x:.5g}") for x in row] for row in t] for name, t in chances.items()}
    content = {"weights": fitted().weights, "either": asdict(either), "model": builtin_model().hash}
    out.write_bytes(orjson.dumps(content | {"chances": tables}) + b"\n")
    click.echo(either)


if __name__ == "__main__":
    main()

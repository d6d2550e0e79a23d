"""Fit hovw_core/search/fusion.json: the tables of chances, and how the channels are fused.

    python benchmarks/fusion.py DATA WORK MOTIFS [OUT]

DATA, WORK and MOTIFS are as for accuracy.py. The chances are counted among the marks of each
register, and a table takes the highest, so that a grade holds for any of them. Only the three
numbers of `Either` and the five of `WithDeep` are fitted to labelled pairs.
"""

from dataclasses import asdict, astuple
from itertools import product
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import orjson
from accuracy import Bench
from scipy.optimize import minimize
from scipy.special import logsumexp

from hovw_core.channels.chances import Chances
from hovw_core.channels.protocol import Aim
from hovw_core.channels.shape.model import builtin_model
from hovw_core.evaluation.classes import class_in_name
from hovw_core.index.reader import Reader
from hovw_core.metadata.tables import read_table
from hovw_core.search.fusion import (
    ALL,
    BOTH,
    DEEP,
    FITTED,
    SHAPE,
    SHAPE_AND_DEEP,
    UNRELATED,
    WORDING,
    Either,
    WithDeep,
    fitted,
)
from hovw_core.search.scoring import Candidates, Scoring

SAMPLE = 500  # marks of a register that are compared with all its others
MEASURED = 60  # of the nearest by their estimates, whose outlines are aligned
# A register has series and refilings, which are not unrelated.
COPY = {SHAPE: 0.1, WORDING: 0.015, DEEP: 0.1}
SHARES = np.geomspace(1e-5, 1, 51)
TRIED = {"look": (0.9, 1.0), "name_beside_look": (0.1, 0.2), "look_beside_name": (0.03, 0.05, 0.08)}
START = WithDeep(look=0.9, look_knee=0.2, look_reach=0.9, name=1.0, name_reach=0.75)
RIVALS = 100  # of each query, against which `WithDeep` is fitted
SHARPNESS = 12


class Table(NamedTuple):
    """Each channel's (queries, marks) distances, NaN where either lacks it."""

    shape: np.ndarray
    wording: np.ndarray
    deep: np.ndarray
    queries: np.ndarray
    marks: np.ndarray
    named: np.ndarray  # which queries have wording

    def of_queries(self, rows: np.ndarray) -> "Table":
        return Table(*(each if each is self.marks else each[rows] for each in self))


def distances(asked: Path, register: Path) -> Table:
    kept = register.with_name(f"{asked.stem}-in-{register.stem}.npz")
    if kept.exists():
        return Table(**np.load(kept))
    with Reader(asked) as one, Reader(register) as other, one.snapshot() as ours:
        keys = ours.keys()[:: ours.count // SAMPLE if asked == register else 1]
        queries = ours.entries(keys, pictures=False)
        with other.snapshot() as theirs:
            marks, ids = Candidates(theirs, theirs.keys()), theirs.ids(theirs.keys())
            found = {name: np.full((len(keys), len(ids)), np.nan, np.float32) for name in COPY}
            channels = [theirs.channels[name] for name in found if name in theirs.channels]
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


def unrelated(table: Table, found: np.ndarray) -> np.ndarray:
    copies = np.any([getattr(table, name) < limit for name, limit in COPY.items()], axis=0)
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
    queries, marks = ({n: at for at, n in enumerate(ids)} for ids in (table.queries, table.marks))
    right = np.zeros(table.shape.shape, np.bool_)
    for _, row in read_table(pairs, ["query"]):
        query, mark = (str(pairs.parent / row[name]) for name in ("query", "relevant"))
        right[queries[query], marks[mark]] = True
    return right


def on_one_scale(table: Table, chances: dict[str, Chances]) -> np.ndarray:
    """(3, queries, marks): by look, by name and by the network."""
    name = chances[WORDING].onto(chances[SHAPE], table.wording)
    return np.nan_to_num([table.shape, name, table.deep], nan=UNRELATED)


def hits(table: Table, right: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(queries, RIVALS): whether each hit is right."""
    found = np.where(table.queries[:, None] == table.marks, np.inf, found)
    return np.take_along_axis(right, np.argsort(found, axis=1)[:, :RIVALS], 1)


def fit_either(labelled: dict[str, tuple[Table, np.ndarray]], chances) -> Either:
    scaled = {name: on_one_scale(table, chances)[:2] for name, (table, _) in labelled.items()}

    def merit(either: Either) -> float:
        """Average precision and recall at 10, with every set counting alike."""
        total = 0.0
        for name, (table, right) in labelled.items():
            fused = np.where(table.named[:, None], either(*scaled[name]), table.shape)
            found = hits(table, right, fused) / right.sum(axis=1, keepdims=True)
            precisions = (found > 0).cumsum(axis=1) / np.arange(1, RIVALS + 1)
            total += np.mean((found * precisions).sum(axis=1) + found[:, :10].sum(axis=1))
        return total

    return max((Either(*values) for values in product(*TRIED.values())), key=merit)


def fit_with_deep(labelled: dict[str, tuple[Table, np.ndarray]], chances) -> WithDeep:
    """So that each right answer stands out from the wrong ones, with every set counting alike."""
    contests = []
    for table, right in labelled.values():
        scaled = on_one_scale(table, chances)
        order = np.where(table.queries[:, None] == table.marks, np.inf, START(*scaled) - 9 * right)
        kept = np.argpartition(order, RIVALS, axis=1)[:, :RIVALS]
        contests.append([np.take_along_axis(each, kept, 1) for each in (*scaled, right)])

    def loss(logs: np.ndarray) -> float:
        total = 0.0
        for *scaled, right in contests:
            scores = -SHARPNESS * np.exp(logs[-1]) * WithDeep(*np.exp(logs[:-1]))(*scaled)
            wrong = logsumexp(scores, axis=1, b=~right, keepdims=True)
            # The outer logarithm keeps pairs that share nothing from having their way.
            costs = np.log1p(np.logaddexp(0, wrong - scores) / 2)
            total += np.mean((costs * right).sum(axis=1) / right.sum(axis=1))
        return total

    best = minimize(loss, np.log([*astuple(START), 1]), method="L-BFGS-B", options={"eps": 1e-2})
    return WithDeep(*np.exp(best.x[:-1]).round(2).tolist())


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.argument("motifs", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path), default=FITTED)
def main(data: Path, work: Path, motifs: Path, out: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    bench, real, brands = Bench(work), data / "oppositions", data / "brands"
    registers, labelled = [], {}
    sets = ("read", real, None), ("given", real, real / "wording.tsv"), ("brands", brands, None)
    for name, folder, metadata in sets:
        register, queries = (
            bench.index(folder / part, deep=True, metadata=metadata)
            for part in ("register", "queries")
        )
        registers.append(distances(register, register))
        table = distances(queries, register)
        labelled[name] = table, right_answers(table, folder / "pairs.tsv")
    table = distances(bench.index(brands / "altered", deep=True), register)
    labelled["altered"] = table, right_answers(table, brands / "altered.tsv")
    names = bench.index(data / "names" / "register.tsv")
    named = [table.of_queries(table.named) for table in registers]
    unnamed = [table.of_queries(~table.named) for table in registers]
    chances = {
        SHAPE: highest([unrelated(table, table.shape) for table in registers]),
        WORDING: highest([unrelated(t, t.wording) for t in (*named, distances(names, names))]),
        DEEP: highest([unrelated(table, table.deep) for table in registers]),
    }
    table = distances(
        *(bench.index(motifs, *more, deep=True) for more in ([], [brands / "register"]))
    )
    classes = [np.array([*map(class_in_name, ids)]) for ids in (table.queries, table.marks)]
    others = np.isin(table.marks, table.queries) & (table.queries[:, None] != table.marks)
    labelled["motifs"] = table, (classes[0][:, None] == classes[1]) & others
    either = fit_either(labelled, chances)
    chances[BOTH] = highest([unrelated(t, either(*on_one_scale(t, chances)[:2])) for t in named])
    with_deep = fit_with_deep(labelled, chances)
    for name, tables in ((ALL, named), (SHAPE_AND_DEEP, unnamed)):
        chances[name] = highest(
            [unrelated(t, with_deep(*on_one_scale(t, chances))) for t in tables]
        )

    tables = {name: [[float(f"{x:.5g}") for x in row] for row in t] for name, t in chances.items()}
    content = {"weights": fitted().weights, "model": builtin_model().hash}
    content |= {"either": asdict(either), "with_deep": asdict(with_deep), "chances": tables}
    out.write_bytes(orjson.dumps(content) + b"\n")
    click.echo(f"{either}\n{with_deep}")


if __name__ == "__main__":
    main()

"""The accuracy table: the default search, each of its ideas left out, --deep, and the peers.

    python benchmarks/accuracy.py DATA WORK [--motifs FOLDER] [--method NAME]... [--task NAME]...

DATA holds oppositions/, names/, brands/, mpeg7/ and vehicles/. WORK keeps records and indexes
between runs, so empty it when the code changes. Each figure is printed, and kept in
WORK/accuracy.json.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import orjson
from peers import PEERS
from timing import cost_of

from hovw_core import SearchOptions
from hovw_core.channels.shape.matcher import Matcher
from hovw_core.channels.shape.terms import Weights
from hovw_core.evaluation.classes import Classes, class_in_name
from hovw_core.evaluation.pairs import Pairs
from hovw_core.evaluation.run import Run
from hovw_core.evaluation.scoring import evaluate
from hovw_core.index.reader import Reader
from hovw_core.metadata.tables import read_table
from hovw_core.runtime.threads import one_blas_thread
from hovw_core.search.fused import FusedRanker


class WithoutGrid(Matcher):
    """Every pair of parts is as far apart as unrelated ones. The shortlist still uses the grids."""

    def grid_distances(self, query, marks, tree=None):
        return np.full((len(query.parts), len(marks.parts)), 0.6, np.float32)


class Method(NamedTuple):
    options: SearchOptions = SearchOptions()
    weights: Weights = Weights()
    matcher: type[Matcher] = Matcher
    deep: bool = False


METHODS = {
    "default": Method(),
    "exhaustive": Method(SearchOptions(exhaustive=True)),
    "direct": Method(SearchOptions(direct=True)),
    "expand": Method(SearchOptions(expand=True)),
    "no-grid": Method(matcher=WithoutGrid),
    "no-outline": Method(weights=Weights(outline=0)),
    "no-tree": Method(weights=Weights(tree=0)),
    "no-parts": Method(SearchOptions(whole_only=True)),
    "no-rarity": Method(weights=Weights(rarity=0)),
    "deep": Method(deep=True),
    "deep-direct": Method(SearchOptions(direct=True), deep=True),
    "deep-expand": Method(SearchOptions(expand=True), deep=True),
}


@dataclass(frozen=True)
class Task:
    queries: Path
    marks: tuple[Path, ...]
    truth: Callable
    k: int | None
    metrics: tuple[str, ...]
    by: str | None = None
    count_self: bool = False
    metadata: Path | None = None


def name_pairs(folder: Path) -> Pairs:
    """A mark with the same wording as the right one is right too."""
    rows = [row for _, row in read_table(folder / "register.tsv", ["id"]) if "wording" in row]
    wordings, namesakes = {}, defaultdict(list)
    for row in rows:
        wordings[row["id"]] = row["wording"].casefold()
        namesakes[row["wording"].casefold()].append(row["id"])
    pairs = (row for _, row in read_table(folder / "pairs.tsv", ["query"]))
    return Pairs.of(
        (p["query"], mark) for p in pairs for mark in namesakes[wordings[p["relevant"]]]
    )


def tasks(data: Path, motifs: Path | None) -> dict[str, Task]:
    brands, mpeg7, recall = data / "brands", data / "mpeg7", ("R@1", "R@10")
    register, queries = brands / "register", brands / "queries"

    def pairs(name: str = "pairs.tsv") -> Pairs:
        return Pairs.read(brands / name)

    def within(folder: Path, k: int | None, *metrics: str, **more) -> Task:
        return Task(folder, (folder,), lambda: Classes(class_in_name), k, metrics, **more)

    real, names = data / "oppositions", data / "names"
    disputes = real / "queries", (real / "register",), lambda: Pairs.read(real / "pairs.tsv")
    found = {
        "oppositions": Task(*disputes, 10, recall),
        "oppositions-given": Task(*disputes, 10, recall, metadata=real / "wording.tsv"),
        "names": Task(
            names / "queries.tsv",
            (names / "register.tsv",),
            lambda: name_pairs(names),
            100,
            (*recall, "R@100"),
        ),
        "brands": Task(queries, (register,), pairs, 10, recall, "kind"),
        "reverse": Task(register, (queries,), lambda: pairs().reversed(), 10, recall),
        "altered": Task(
            brands / "altered", (register,), lambda: pairs("altered.tsv"), 10, ("R@10",), "kind"
        ),
        "mpeg7": within(mpeg7 / "part-b", 40, "bullseye"),
        "mpeg7-all": within(mpeg7 / "part-b", None, "bullseye", "mAP", "P@100%"),
        "rotation": within(mpeg7 / "rotation", 6, "recall@6", count_self=True),
        "scale": within(mpeg7 / "scale", 6, "recall@6", count_self=True),
        "vehicles": within(data / "vehicles", None, "mAP"),
    }
    if motifs:
        labels = {str(path): class_in_name(str(path)) for path in motifs.iterdir()}
        truth = Classes.of(labels, distractors=True)
        found["motifs"] = Task(motifs, (motifs, register), lambda: truth, 50, ("mAP",))
    return found


@dataclass(frozen=True)
class Bench:
    work: Path

    def records(self, source: Path, deep: bool) -> Path:
        path = self.work / f"{source.parent.name}-{source.stem}{'-deep' * deep}.jsonl"
        if not path.exists() and deep:
            cost_of("hovw-embed", self.records(source, False), "-o", path)
        elif not path.exists():
            stages = "hovw-shapes | hovw-features | hovw-words | hovw-tree"
            cost_of(f"hovw-binarize '{source}' | {stages} -o '{path}'")
        return path

    def index(self, *sources: Path, deep: bool = False, metadata: Path | None = None) -> Path:
        records = [self.records(source, deep) for source in sources]
        path = (
            self.work / f"{'+'.join(file.stem for file in records)}{'-given' * bool(metadata)}.idx"
        )
        if not path.exists():
            options = ["--deep"] * deep + ["--metadata", metadata] * bool(metadata)
            cost_of("hovw-index", "build", path, "--no-thumbnails", *options, *records)
        return path

    @one_blas_thread()
    def run(self, method: Method, task: Task) -> Run:
        options, rankings = replace(method.options, k=task.k), {}
        built = {"deep": method.deep, "metadata": task.metadata}
        with Reader(self.index(task.queries, **built)) as index, index.snapshot() as asked:
            queries = asked.entries(asked.keys(), pictures=False)
        with Reader(self.index(*task.marks, **built)) as index, index.snapshot() as snapshot:
            ranker = FusedRanker(snapshot)
            snapshot.channels["shape"].matcher = method.matcher(snapshot.model, method.weights)
            for query in queries:
                found = ranker.rank(query, options, None)
                ids = snapshot.ids(found.keys[: task.k])
                rankings[query.id] = list(zip(ids, found.distances.tolist(), strict=False))
            return Run.from_rankings(rankings).within(snapshot.ids(snapshot.keys()))

    def run_peer(self, name: str, task: Task) -> Run:
        queries, marks = pictures(task.queries), pictures(*task.marks)
        return Run.from_matrix(PEERS[name](queries, marks, self.work), queries, marks)


def pictures(*folders: Path) -> list[str]:
    return [str(path) for folder in folders for path in sorted(folder.rglob("*.*"))]


def measure(bench: Bench, name: str, task: Task) -> dict[str, float]:
    truth = task.truth()
    run = bench.run_peer(name, task) if name in PEERS else bench.run(METHODS[name], task)
    scores = evaluate(run, truth, count_self=task.count_self)
    figures = {metric: scores[metric] for metric in task.metrics}
    for group, part in scores.by(task.by).items() if task.by else ():
        figures |= {f"{metric} {group}": part[metric] for metric in task.metrics}
    return {metric: round(float(value), 4) for metric, value in figures.items()}


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--motifs", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--method", "methods", multiple=True, type=click.Choice([*METHODS, *PEERS]))
@click.option("--task", "chosen", multiple=True)
def main(data: Path, work: Path, motifs: Path | None, methods, chosen) -> None:
    work.mkdir(parents=True, exist_ok=True)
    known, kept = tasks(data, motifs), work / "accuracy.json"
    for method in methods or [*METHODS, *PEERS]:
        for task in chosen or known:
            if method in PEERS and task in ("names", "oppositions-given"):
                continue
            figures = {f"{method} on {task}": measure(Bench(work), method, known[task])}
            click.echo(orjson.dumps(figures))
            earlier = orjson.loads(kept.read_bytes()) if kept.exists() else {}
            kept.write_bytes(orjson.dumps(earlier | figures, option=orjson.OPT_INDENT_2))


if __name__ == "__main__":
    main()

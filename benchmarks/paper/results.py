"""Pools the scores that hovw-eval wrote for each fold, and prints them as tables."""

import argparse
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from folds import WHOLE, queries, read_folds
from script import run

from hovw_core.records.jsonl import read_objects

Scores = dict[str, float]

HELD_OUT = ("mAP", "R@1", "P@55%", "P@100%", "F1")


def read_scores(out: Path, method: str, fold: str) -> Scores:
    return next(read_objects(out / "scores" / method / f"{fold}.json"))[1]


def pool(folds: Sequence[Scores]) -> Scores:
    """Means over all the folds' queries. F1 comes from the pooled precision, as in the paper."""
    counts = [fold["queries"] for fold in folds]
    pooled = {name: statistics.fmean([fold[name] for fold in folds], counts) for name in folds[0]}
    return pooled | {"queries": sum(counts), "F1": 2 * pooled["P@100%"] / (1 + pooled["P@100%"])}


def held_out(out: Path, method: str, folds: Iterable[str]) -> Scores:
    return pool([read_scores(out, method, fold) for fold in folds])


def markdown(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (headings, *rows)]
    lines.insert(1, "|---" * len(headings) + "|")
    return "\n".join([f"## {title}", "", *lines, "", ""]) if rows else ""


def held_out_table(out: Path, methods: Sequence[str], folds: Sequence[str]) -> str:
    rows = []
    for method in methods:
        pooled = held_out(out, method, folds)
        each = [read_scores(out, method, fold)["F1"] for fold in folds]
        cells = [f"{pooled[name]:.3f}" for name in HELD_OUT]
        rows.append([method, str(pooled["queries"]), *cells, f"{min(each):.3f} to {max(each):.3f}"])
    return markdown("Held-out queries", ["Method", "Queries", *HELD_OUT, "F1 by fold"], rows)


def whole_table(out: Path, title: str, methods: Sequence[str]) -> str:
    rows = []
    for method in methods:
        scores = read_scores(out, method, WHOLE)
        rows.append([method, *(f"{scores[name]:.3f}" for name in ("bullseye", "R@1", "P@100%"))])
    # These lists are cut short, and a query whose class does not end in its list counts as 0.
    return markdown(title, ["Method", "Bull's-eye", "R@1", "P@100%, at least"], rows)


def classifier_table(out: Path, methods: Sequence[str], folds: Sequence[str]) -> str:
    """For the methods whose records of held-out marks name a `predicted` class."""
    rows = []
    for method in methods:
        pairs = []
        for fold in folds:
            records = read_objects(out / "trained" / method / f"{fold}.jsonl")
            guesses = {record["id"]: record.get("predicted") for _, record in records}
            asked = queries(read_folds(str(out / "folds.jsonl")), fold)
            pairs += [(row["class"], guesses[row["id"]]) for row in asked]
        if all(guess for _, guess in pairs):
            from sklearn.metrics import accuracy_score, f1_score

            truth, guessed = zip(*pairs, strict=True)
            scores = accuracy_score(truth, guessed), f1_score(truth, guessed, average="macro")
            rows.append([method, *(f"{score:.3f}" for score in scores)])
    return markdown("Classifying held-out marks", ["Method", "Accuracy", "Macro F1"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the Makefile's OUT")
    for name in ("folds", "pairwise", "graph", "trained"):
        parser.add_argument(f"--{name}", nargs="*", default=[])
    options = parser.parse_args()
    out, methods = options.out, options.trained + options.pairwise + options.graph
    tables = (
        held_out_table(out, methods, options.folds),
        classifier_table(out, options.trained, options.folds),
        whole_table(out, "Whole collection, pairwise", options.pairwise),
        whole_table(out, "Whole collection, query in the graph", options.graph),
    )
    print("".join(tables).rstrip())


if __name__ == "__main__":
    run(main)

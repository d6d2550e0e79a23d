"""Deals a folder of classes into stratified folds, and picks each fold's records."""

import argparse
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from script import run

from hovw_core.errors import HovwError
from hovw_core.records.jsonl import dumps, read_lines, read_objects

WHOLE = "whole"  # in place of a fold's number: every mark is both indexed and a query

Row = dict[str, Any]


def label(marks: Sequence[str], source: str, catch_all: Sequence[str]) -> dict[str, str | None]:
    """Each mark's class, as hovw-eval --classes SOURCE finds it."""
    from hovw_core.evaluation.classes import Classes, class_in_folder, class_in_name
    from hovw_core.evaluation.run import Run

    rules = {"names": class_in_name, "folders": class_in_folder}
    classes = Classes(rules[source]) if source in rules else Classes.read(source)
    all_asked = Run(list(marks), {}, complete=True).asking(marks)
    judged = replace(classes, catch_all=catch_all).judge(all_asked)
    return {
        mark: "; ".join(sorted(judged.columns[mark]["class"])) if mark in judged.relevant else None
        for mark in marks
    }


def deal(labels: Mapping[str, str | None], folds: int, seed: int) -> list[Row]:
    """Each class is shuffled and dealt like cards. A mark without a class is in no fold."""
    members = defaultdict(list)
    for mark, name in sorted(labels.items()):
        if name is not None:
            members[name].append(mark)
    shuffler = random.Random(seed)
    pack = [mark for group in members.values() for mark in shuffler.sample(group, len(group))]
    if not 2 <= folds <= len(pack):
        raise HovwError(f"cannot deal {len(pack)} marks with a class into {folds} folds")
    fold_of = {mark: position % folds for position, mark in enumerate(pack)}
    return [
        {"id": mark, "class": labels[mark], "fold": fold_of.get(mark)} for mark in sorted(labels)
    ]


def read_folds(path: str) -> list[Row]:
    return [row for _, row in read_objects(path)]


def indexed(rows: Sequence[Row], fold: str) -> list[Row]:
    return [row for row in rows if str(row["fold"]) != fold]


def queries(rows: Sequence[Row], fold: str) -> list[Row]:
    return [row for row in rows if row["class"] and fold in (WHOLE, str(row["fold"]))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    dealing = commands.add_parser("deal", help="write each mark's id, class and fold")
    dealing.add_argument("data")
    dealing.add_argument("--classes", default="names", metavar="names|folders|TABLE")
    dealing.add_argument("--catch-all", action="append", default=[], metavar="CLASS")
    dealing.add_argument("--unlabelled", choices=["keep", "drop"], default="drop")
    dealing.add_argument("--folds", type=int, default=10)
    dealing.add_argument("--seed", type=int, default=0)
    for side in ("indexed", "queries"):
        picking = commands.add_parser(side, help=f"pass on the records that are a fold's {side}")
        picking.add_argument("table")
        picking.add_argument("fold", help=f"a number, or {WHOLE}")
    commands.add_parser("largest", help="print the largest class's size").add_argument("table")
    options = parser.parse_args()

    if options.command == "deal":
        from hovw_core.evaluation.files import read_ids

        labels = label(read_ids(options.data), options.classes, options.catch_all)
        for row in deal(labels, options.folds, options.seed):
            if row["class"] or options.unlabelled == "keep":
                sys.stdout.buffer.write(dumps(row))
    elif options.command == "largest":
        sizes = Counter(row["class"] for row in queries(read_folds(options.table), WHOLE))
        print(max(sizes.values()))
    else:
        side = indexed if options.command == "indexed" else queries
        wanted = {row["id"] for row in side(read_folds(options.table), options.fold)}
        for line in read_lines("-"):
            if (mark := line.json().get("id")) in wanted:
                sys.stdout.buffer.write(line.text)
                wanted.remove(mark)
        if wanted:  # a method must not gain by leaving out the marks that it finds hard
            raise HovwError(f'{len(wanted)} marks have no record, such as "{min(wanted)}"')


if __name__ == "__main__":
    run(main)

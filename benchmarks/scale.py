"""A register of a million marks: its build, size, recall, query times, start-up and updates.

    python benchmarks/scale.py build WORK DATA ICONIFY_PACKAGE
    python benchmarks/scale.py measure WORK DATA

DATA's brands, oppositions and names are mixed with the made-up marks of composing.py. Each step
keeps its figures in WORK/figures.json. `build` goes on where it was interrupted. Measure on an
idle machine.
"""

import random
import shutil
from collections.abc import Iterable
from functools import partial
from itertools import compress
from pathlib import Path

import click
import numpy as np
import orjson
from composing import Composer, render
from questions import HITS, Question, exhaustive_finds, questions, real_marks, shortlist_finds
from timing import cost_of, median_cost, median_ms
from wording.disputes import real_names

from hovw_core import Index
from hovw_core.index.reader import Reader
from hovw_core.records.jsonl import dumps

FOLDER = click.Path(exists=True, resolve_path=True, path_type=Path)
FILTERS = (
    *("status=live", "classes=9", "classes=44", "classes=35..42", "filed>=2000"),
    *("filed=2020-03", "owner~gmbh", "goods~coffee", "goods~computer software"),
)
STEPS = ("size", "recall", "queries", "filters", "peer", "start", "update")
STEPS += ("shortlist", "exhaustive")
MARKS_A_DRAWING = 20


def keep(work: Path, name: str, value) -> None:
    value = value._asdict() if hasattr(value, "_asdict") else value
    click.echo(f"{name}: {orjson.dumps(value).decode()}")
    text = orjson.dumps(figures(work) | {name: value}, option=orjson.OPT_INDENT_2)
    (work / "figures.json").write_bytes(text)


def figures(work: Path) -> dict:
    path = work / "figures.json"
    return orjson.loads(path.read_bytes()) if path.exists() else {}


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
@click.argument("data", type=FOLDER)
@click.argument("package", type=FOLDER)
@click.option("--marks", default=1_000_000, show_default=True, help="Real ones included.")
@click.option("--fonts", type=FOLDER, default="/usr/share/fonts", show_default=True)
@click.option("--jobs", type=int, help="Workers; by default one for each core.")
@click.option("--deep", is_flag=True, help="With the deep channel; try --marks 20000.")
def build(
    work: Path, data: Path, package: Path, marks: int, fonts: Path, jobs: int | None, deep: bool
) -> None:
    """Index the real marks, then a tenth of the made-up ones, and then the rest."""
    work.mkdir(parents=True, exist_ok=True)
    drawings, index = work / "drawings.npz", work / "register.idx"
    if not drawings.exists():
        render(package, marks // MARKS_A_DRAWING, drawings)
    options = ("--jobs", jobs) if jobs else ()
    if "build, real marks" not in figures(work):
        lines = map(dumps, real_marks(data, most_names=marks // 10))
        kind = ["--no-thumbnails"] + ["--deep"] * deep
        cost = cost_of("hovw-index", "build", index, *kind, *options, lines=lines)
        keep(work, "build, real marks", cost._asdict() | {"marks": _progress(index)[0]})
    composer = Composer(drawings, fonts, real_names(data))
    keep(work, "distinct drawings", len(composer.shapes))
    wanted = marks - figures(work)["build, real marks"]["marks"]
    for name, stop in (("a tenth", wanted // 10), ("the rest", wanted)):
        if numbers := range(_progress(index)[1], stop):
            lines = (dumps(composer.record(number, deep)) for number in numbers)
            cost = cost_of("hovw-index", "add", index, "--skip-bad", *options, lines=lines)
            each = round(1000 * cost.cpu_seconds / len(numbers), 3)
            keep(work, f"build, {name}", cost._asdict() | {"marks": len(numbers), "CPU ms": each})
    cost_of("hovw-index", "add", index)  # A run that was killed may have left files to merge.


def _progress(index: Path) -> tuple[int, int]:
    """The count of marks, and the number of the next made-up one."""
    with Reader(index) as opened, opened.snapshot(searchable=False) as snapshot:
        (last,) = snapshot.ids(snapshot.keys()[-1:])
        return snapshot.count, int(last[5:]) + 1 if last.startswith("mark-") else 0


@main.command()
@click.argument("work", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.option("--only", type=click.Choice(STEPS), multiple=True, help="Run just these steps.")
@click.option("--sample", default=200, show_default=True, help="Queries to rank exhaustively.")
@click.option("--most", type=int, help="Ask only so many queries of each kind.")
def measure(work: Path, data: Path, only: tuple[str, ...], sample: int, most: int | None) -> None:
    """Measure the index that `build` left."""
    asked = questions(data)
    for each in asked.values():
        random.Random(0).shuffle(each)
    bench = Measurements(work, {kind: each[:most] for kind, each in asked.items()}, sample)
    for step in only or STEPS:
        getattr(bench, step)()


class Measurements:
    def __init__(self, work: Path, asked: dict[str, list[Question]], sample: int) -> None:
        self.work, self.asked, self.sample = work, asked, sample
        self.keep = partial(keep, work)
        self.index = work / "register.idx"
        self.images = [question.image for question in asked["brands"]]
        self.marks = _progress(self.index)[0]

    def size(self) -> None:
        total = sum(file.stat().st_size for file in self.index.iterdir())
        self.keep("size", {"marks": self.marks, "bytes a mark": total // self.marks})

    def recall(self) -> None:
        with Index(self.index) as index:
            for kind, asked in self.asked.items():
                right = [
                    [hit["id"] in question.right for hit in question.hits(index)]
                    for question in asked
                ]
                shares = {f"R@{k}": _share(any(row[:k]) for row in right) for k in (1, HITS)}
                self.keep(f"recall, {kind}", shares | {"queries": len(asked)})

    def queries(self) -> None:
        with Index(self.index) as index:
            for kind, asked in self.asked.items():
                ask = partial(Question.hits, index=index)
                median_ms(ask, asked[-100:])
                self.keep(f"warm query ms, {kind}", median_ms(ask, asked[:200]))

    def filters(self) -> None:
        """Each condition is new to an index that has answered queries without one."""
        asked = self.asked["oppositions"]
        with Index(self.index) as index:
            ask = partial(Question.hits, index=index)
            median_ms(ask, asked)
            typical = sorted(asked[:15], key=lambda one: median_ms(ask, [one] * 3))[:8][-1]
            plain = median_ms(ask, [typical] * 9)
            for condition in FILTERS:
                filtered = partial(ask, where=condition)
                first, later = (median_ms(filtered, [typical] * count) for count in (1, 5))
                times = {"first": first, "later": later, "unfiltered": plain}
                self.keep(f"ms where {condition}", times | {"ratio": round(first / plain, 1)})

    def peer(self) -> None:
        """DINOv2-small, then exact search; the time of that does not depend on the values."""
        import faiss
        import torch
        from PIL import Image
        from transformers import AutoModel

        flat, chance = faiss.IndexFlatIP(384), np.random.default_rng(0)
        for start in range(0, self.marks, 100_000):
            flat.add(chance.random((min(100_000, self.marks - start), 384), np.float32))
        times = {}
        for precision in (torch.float32, torch.bfloat16):
            model = AutoModel.from_pretrained("facebook/dinov2-small").to(precision).eval()

            def search(path: Path, model=model, precision=precision) -> None:
                pixels = np.asarray(Image.open(path).convert("RGB").resize((224, 224))) / 255
                with torch.inference_mode():
                    batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(precision)
                    flat.search(model(pixel_values=batch).pooler_output.float().numpy(), 10)

            times[str(precision)] = median_ms(search, self.images[:25])
        self.keep("query ms, DINOv2-small and exact faiss", times)

    def start(self) -> None:
        images, search = self.images[:200], ("hovw-search", self.index)
        self.keep("one process", median_cost(*search, images[0], runs=3))
        self.keep(f"{len(images)} queries in one process", cost_of(*search, "-j1", *images))

    def update(self) -> None:
        images, empty = self.images[:1000], self.work / "empty.idx"
        shutil.rmtree(empty, ignore_errors=True)
        cost_of("hovw-index", "build", empty, "--no-thumbnails")
        try:
            for index in (empty, self.index):
                cost = cost_of("hovw-index", "add", index, *images)
                self.keep(f"add {len(images):,} to {index.name}", cost)
        finally:
            cost_of("hovw-index", "remove", "--skip-bad", self.index, *images)

    def shortlist(self) -> None:
        """What it loses, over all queries with a picture. Only its misses need a second look."""
        for kind in ("brands", "oppositions"):
            asked = self.asked[kind]
            found = shortlist_finds(self.index, asked)
            missed = [each for each, has in zip(asked, found, strict=True) if not has]
            lost = [
                each.image.name for each in compress(missed, exhaustive_finds(self.index, missed))
            ]
            self.keep(f"lost by the shortlist, {kind}", {"of": len(asked), "lost": lost})

    def exhaustive(self) -> None:
        """Both recalls, with three pictures alone to each picture with a name. It takes longest."""
        named = self.asked["oppositions"][: self.sample // 4]
        asked = named + self.asked["brands"][: self.sample - len(named)]
        quick, whole = (finds(self.index, asked) for finds in (shortlist_finds, exhaustive_finds))
        shares = {"shortlist": _share(quick), "exhaustive": _share(whole)}
        self.keep(f"R@{HITS} of {len(asked)} queries", shares)


def _share(successes: Iterable[bool]) -> float:
    return round(float(np.mean([*successes])), 3)


if __name__ == "__main__":
    main()

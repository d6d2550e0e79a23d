"""A million marks: build time, size, query time, recall, start-up and the cost of an update.

    python benchmarks/scale.py render WORK ICONIFY_PACKAGE
    python benchmarks/scale.py build WORK DATA
    python benchmarks/scale.py measure WORK DATA

DATA holds brands/register, brands/queries and brands/pairs.tsv. Each step keeps its figures in
WORK/figures.json. `build` goes on where it was interrupted. Measure on an idle machine.
"""

import random
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import click
import numpy as np
import orjson
from composing import Composer
from composing import render as render_drawings
from timing import cost_of, median_cost, median_ms

from hovw_core import Index, SearchOptions
from hovw_core.evaluation.pairs import Pairs
from hovw_core.evaluation.run import Run
from hovw_core.evaluation.scoring import evaluate
from hovw_core.index import reader
from hovw_core.records.jsonl import dumps, read_objects

FOLDER = click.Path(exists=True, resolve_path=True, path_type=Path)
FILTERS = ("status=live", "class=9", "class=44", "filed>=2020")
STEPS = ("size", "recall", "queries", "peer", "start", "update", "shortlist")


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
@click.argument("work", type=click.Path(path_type=Path))
@click.argument("package", type=FOLDER)
@click.option("--drawings", default=110_000, show_default=True)
@click.option("--fonts", type=FOLDER, default="/usr/share/fonts/truetype", show_default=True)
def render(work: Path, package: Path, drawings: int, fonts: Path) -> None:
    """Render the distinct drawings, once."""
    work.mkdir(parents=True, exist_ok=True)
    render_drawings(package, fonts, drawings, work / "drawings.npz")


@main.command()
@click.argument("work", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.option("--marks", default=1_000_000, show_default=True)
def build(work: Path, data: Path, marks: int) -> None:
    """Build a hundredth and a tenth of the marks, then add the brands and the rest."""
    composer, index = Composer(work / "drawings.npz"), work / "large.idx"

    def lines(start: int, stop: int) -> Iterator[bytes]:
        return (dumps(composer.record(number)) for number in range(start, stop))

    cost_of("hovw-index", "build", work / "warm-up.idx", lines=lines(0, 20))
    for name, count in (("hundredth", marks // 100), ("tenth", marks // 10)):
        if f"build {name}" not in figures(work):
            shutil.rmtree(index, ignore_errors=True)
            cost = cost_of("hovw-index", "build", index, "--no-thumbnails", lines=lines(0, count))
            each = {"marks": count, "ms_a_mark": round(1000 * cost.cpu_seconds / count, 3)}
            keep(work, f"build {name}", cost._asdict() | each)
    small, large = (figures(work)[f"build {name}"]["ms_a_mark"] for name in ("hundredth", "tenth"))
    keep(work, "time a mark, tenth / hundredth", round(large / small, 3))

    # The brands go in before most marks, so that they end up in the same inverted files.
    cost_of("hovw-index", "add", index, data / "brands" / "register")
    with reader.Reader(index) as opened, opened.snapshot(searchable=False) as snapshot:
        done = 1 + max(
            int(name[5:]) for name in snapshot.ids(snapshot.keys()) if name[:5] == "mark-"
        )
    cost = cost_of("hovw-index", "add", index, "--skip-bad", lines=lines(done, marks))
    if done < marks:
        keep(work, "build rest", cost._asdict() | {"marks": marks - done})


@main.command()
@click.argument("work", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.option("--only", type=click.Choice(STEPS), multiple=True, help="Run just these steps.")
@click.option("--sample", default=20, show_default=True, help="Queries to rank exhaustively.")
def measure(work: Path, data: Path, only: tuple[str, ...], sample: int) -> None:
    """Measure the index that `build` left."""
    bench = Measurements(work, data / "brands", sample)
    for step in only or STEPS:
        getattr(bench, step)()


class Measurements:
    def __init__(self, work: Path, brands: Path, sample: int) -> None:
        self.work, self.brands, self.sample = work, brands, sample
        self.keep = partial(keep, work)
        self.large, self.small = work / "large.idx", work / "brands.idx"
        self.images = sorted((brands / "queries").rglob("*.png"))
        random.Random(0).shuffle(self.images)
        cost_of("hovw-index", "build", self.small, "--no-thumbnails", brands / "register")
        with Index(self.large) as index:
            self.marks = len(index)

    def size(self) -> None:
        (path,) = self.large.glob("*.sqlite")
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            query = "SELECT count(DISTINCT checksum) FROM channel_0"
            (distinct,) = database.execute(query).fetchone()
        self.keep("marks", {"all": self.marks, "with distinct signatures": distinct})
        total = sum(file.stat().st_size for file in self.large.iterdir())
        self.keep("bytes a mark", total // self.marks)

    def recall(self) -> None:
        for index in (self.small, self.large):
            hits = self.work / "hits.jsonl"
            cost = cost_of("hovw-search", index, self.brands / "queries", "-j1", "-o", hits)
            run = Run.from_hits(hit for _, hit in read_objects(hits))
            scores = evaluate(run, Pairs.read(self.brands / "pairs.tsv"))
            recall = {name: round(scores[name], 3) for name in ("R@1", "R@10")}
            self.keep(f"brand queries in {index.name}, one process", cost._asdict() | recall)

    def queries(self) -> None:
        for folder in (self.small, self.large):
            with Index(folder) as index:
                median_ms(index.search, self.images[-200:])
                self.keep(f"query ms in {folder.name}", median_ms(index.search, self.images[:200]))
        with Index(self.large) as index:
            index.search(self.images[0])
            for condition in FILTERS:
                search = partial(index.search, options=SearchOptions(where=condition))
                first, later = (
                    median_ms(search, some) for some in (self.images[:1], self.images[1:40])
                )
                self.keep(f"query ms where {condition}", {"first": first, "later": later})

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
        self.keep(
            "import sklearn.cluster", median_cost(sys.executable, "-c", "import sklearn.cluster")
        )
        for index in (self.small, self.large):
            self.keep(
                f"one process in {index.name}", median_cost("hovw-search", index, self.images[0])
            )
        cache = self.work / "compiled"
        shutil.rmtree(cache, ignore_errors=True)
        command = ("env", f"NUMBA_CACHE_DIR={cache}", "hovw-search", self.small, self.images[0])
        self.keep("first run, with compilation", cost_of(*command))

    def update(self) -> None:
        images, empty = self.images[:1000], self.work / "empty.idx"
        shutil.rmtree(empty, ignore_errors=True)
        cost_of("hovw-index", "build", empty, "--no-thumbnails")
        for index in (empty, self.large):
            self.keep(f"add 1,000 to {index.name}", cost_of("hovw-index", "add", index, *images))
        cost_of("hovw-index", "remove", self.large, *images)

    def shortlist(self) -> None:
        images, kept = self.images[: self.sample], 0
        with Index(self.large) as index:
            for image, (_, best) in zip(
                images, index.search_many(images, SearchOptions(1, exhaustive=True)), strict=True
            ):
                kept += best[0]["id"] in [hit["id"] for hit in index.search(image)]
        self.keep("exhaustive first hits kept", {"kept": kept, "of": len(images)})


if __name__ == "__main__":
    main()

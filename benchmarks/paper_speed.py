"""The paper preset's speed beside its peers, on the brand register.

    python benchmarks/paper_speed.py DATA

Needs imagehash and x-ted. hovw-ted is timed as a whole process, from start-up to the finished
file, and is credited with each unordered pair once. The peers are timed on their inner loop alone,
on one core, over a random sample of the same pairs; x-ted has unit costs only.
"""

import json
import tempfile
import time
from pathlib import Path

import click
import imagehash
import numpy as np
import xted
from PIL import Image
from threadpoolctl import threadpool_limits
from timing import cost_of, median_cost

from hovw_core.codebook.codebook import Codebook
from hovw_core.imaging.params import BinarizeParams
from hovw_core.inputs.images import ImageSource
from hovw_core.pipeline import Settings, advance
from hovw_core.records.jsonl import read_records
from hovw_core.trees.forest import forest_of
from hovw_core.trees.reference import apted_distance, linked_tree

MAKE_TREES = (
    "hovw-binarize --preset paper marks/ | hovw-shapes | hovw-features -o features.jsonl"
    " && hovw-words --fit -o words.model features.jsonl"
    " && hovw-words --model words.model features.jsonl | hovw-tree -o trees.jsonl"
)


def cpu_seconds(function, inputs) -> tuple[float, list]:
    function(inputs[0])
    began = time.process_time()
    results = [function(given) for given in inputs]
    return time.process_time() - began, results


def time_distances(folder: Path, runs: int) -> dict:
    records = [record for _, record in read_records(folder / "trees.jsonl")]
    pairs = len(records) * (len(records) - 1) // 2
    command = "hovw-ted", "trees.jsonl", "--npy", "out.npy"
    one_core = median_cost(*command, "--jobs", 1, runs=runs, cwd=folder)
    all_cores = median_cost(*command, runs=runs, cwd=folder)

    sample = np.random.default_rng(0).integers(len(records), size=(200_000, 2)).tolist()
    forest = forest_of(records)
    linked = [linked_tree(forest, tree) for tree in range(len(forest))]
    few = sample[:10_000]
    seconds, expected = cpu_seconds(lambda pair: apted_distance(*(linked[i] for i in pair)), few)
    apted_rate = len(few) / seconds
    error = np.abs(np.load(folder / "out.npy")[tuple(np.transpose(few))] - expected).max()

    plain = [(record["tree"]["parent"], [*map(str, record["tree"]["word"])]) for record in records]
    batch = [(*plain[a], *plain[b]) for a, b in sample]
    xted_rate = len(batch) / cpu_seconds(xted.x_ted_batch_compute, [batch])[0]

    report = {
        "trees": len(records),
        "apted pairs/s": round(apted_rate),
        "x-ted pairs/s": round(xted_rate),
        "largest difference from apted": float(error),
    }
    for name, cost in (("one core", one_core), ("all cores", all_cores)):
        rate = pairs / cost.seconds
        report[f"hovw-ted, {name}"] = cost._asdict() | {
            "pairs/s": round(rate),
            "times apted": round(rate / apted_rate),
            "times x-ted": round(rate / xted_rate, 1),
        }
    return report


def time_images(folder: Path, step: int) -> dict:
    paths = sorted((folder / "marks").iterdir())[::step]
    codebook = Codebook.from_bytes((folder / "words.model").read_bytes())
    settings = Settings(BinarizeParams("paper"), model=codebook)
    seconds = {}
    seconds["phash"], _ = cpu_seconds(
        lambda path: imagehash.phash(Image.open(path), hash_size=16), paths
    )
    items = list(map(ImageSource.from_path, paths))
    for stage in ("binarize", "shapes", "features", "words", "tree"):
        seconds[stage], items = cpu_seconds(
            lambda item, stage=stage: advance(item, stage, settings), items
        )
    seconds["image to tree"], _ = cpu_seconds(
        lambda path: advance(ImageSource.from_path(path), "tree", settings), paths
    )
    return {
        "images": len(paths),
        "CPU ms an image": {name: round(1000 * s / len(paths), 3) for name, s in seconds.items()},
        "times phash's rate": round(seconds["phash"] / seconds["image to tree"], 2),
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--runs", default=5, show_default=True, help="Runs of hovw-ted to take a median of.")
@click.option("--step", default=1, show_default=True, help="Time every STEPth image only.")
def main(data: Path, runs: int, step: int) -> None:
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        (folder / "marks").symlink_to((data / "brands" / "register").resolve())
        cost_of(MAKE_TREES, cwd=folder)
        report = {"distances": time_distances(folder, runs), "images": time_images(folder, step)}
    click.echo(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()

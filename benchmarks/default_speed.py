"""The default preset's build and batch search, beside pHash's time on the same images.

    python benchmarks/default_speed.py DATA

hovw is timed as whole commands, with all their processes. pHash is timed on its loop alone. Each
figure is a median, with the files already in memory.
"""

import statistics
import tempfile
import time
from pathlib import Path

import click
import imagehash
from PIL import Image
from timing import median_cost

RUNS = 3


def hashing_seconds(folder: Path) -> float:
    began = time.process_time()
    for path in folder.rglob("*.*"):
        imagehash.phash(Image.open(path), hash_size=16)
    return time.process_time() - began


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    register, queries = data / "brands" / "register", data / "brands" / "queries"
    real = data / "oppositions" / "register"
    stages = "hovw-shapes | hovw-features | hovw-words | hovw-tree"
    build = "rm -rf '{0}'; hovw-index build '{0}' '{1}'"  # or a second run would have nothing to do
    imagehash.phash(Image.new("L", (64, 64)))  # its imports are not its work
    with tempfile.TemporaryDirectory() as work:
        for name, images, command in (
            ("build", register, [build.format(f"{work}/index", register)]),
            ("build of real marks", real, [build.format(f"{work}/real", real)]),
            ("piped stages", register, (f"hovw-binarize '{register}' | {stages}",)),
            ("search", queries, ("hovw-search", f"{work}/index", queries)),
        ):
            cost = median_cost(*command, runs=RUNS)
            hashing = statistics.median(hashing_seconds(images) for _ in range(RUNS))
            ratio = cost.cpu_seconds / hashing
            click.echo(f"{name}: {cost}, {ratio:.2f} times pHash's {hashing:.2f} s")


if __name__ == "__main__":
    main()

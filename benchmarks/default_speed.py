"""The default preset's build and batch search, beside pHash's time on the same images.

    python benchmarks/default_speed.py DATA

hovw is timed as whole commands, with all their processes. pHash is timed on its loop alone.
"""

import tempfile
import time
from pathlib import Path

import click
import imagehash
from PIL import Image
from timing import cost_of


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
    imagehash.phash(Image.new("L", (64, 64)))  # its imports are not its work
    with tempfile.TemporaryDirectory() as work:
        cost_of("hovw-search", data / "brands" / "altered" / "turned", next(register.iterdir()))
        for name, images, command in (
            ("build", register, ("hovw-index", "build", f"{work}/index", register)),
            ("build of real marks", real, ("hovw-index", "build", f"{work}/real", real)),
            ("piped stages", register, (f"hovw-binarize '{register}' | {stages}",)),
            ("search", queries, ("hovw-search", f"{work}/index", queries)),
        ):
            cost, hashing = cost_of(*command), hashing_seconds(images)
            ratio = cost.cpu_seconds / hashing
            click.echo(f"{name}: {cost}, {ratio:.2f} times pHash's {hashing:.2f} s")


if __name__ == "__main__":
    main()

"""Whether a mark is found in hard pictures: on a letter, a wall, a desk, a checkerboard and so on.

    python benchmarks/scenes.py REGISTER WORK [--form NAME]... [--count N] [--seed N]

REGISTER is a folder of marks, dark on white. For each form, one line gives R@10 both ways: `query`
searches the register for the hard pictures, and `indexed` searches for the clean marks once the
hard pictures have taken their places. WORK keeps the pictures, and the index of the clean marks:
delete WORK/clean.idx when the way that those are described changes.
"""

import random
import shutil
import tempfile
from pathlib import Path

import click
import numpy as np
import orjson
from PIL import Image
from scenery import FORMS, tight

from hovw_core import Index


def staged(form: str, mark: Path, folder: Path, seed: int) -> Path:
    """The file of `mark` in a scene of this form, which is drawn if `folder` lacks it."""
    chance, (draw, kinds) = random.Random(f"{seed} {form} {mark.name}"), FORMS[form]
    path = folder / f"{mark.stem}.{chance.choice(kinds)}"
    if not path.exists():
        cover = tight(1 - np.asarray(Image.open(mark).convert("L"), np.float32) / 255)
        picture = Image.fromarray(draw(chance, cover).clip(0, 255).round().astype(np.uint8))
        folder.mkdir(parents=True, exist_ok=True)
        picture.save(path, quality=chance.randint(65, 92), compress_level=1)
    return path


def missed(index: Index, wanted: dict[str, str]) -> list[str]:
    """The marks whose query is refused, or lacks its answer among the first ten."""
    hits = dict(index.search_many(list(wanted), k=10))
    return [
        Path(query).stem
        for query, answer in wanted.items()
        if answer not in (hit["id"] for hit in hits.get(query, ()))
    ]


def misses_both_ways(clean: Path, hard: dict[str, str], jobs: int) -> dict[str, list[str]]:
    """`hard` gives each clean mark's hard picture."""
    with tempfile.TemporaryDirectory() as work:
        copy = shutil.copytree(clean, Path(work) / "index")
        with Index(copy, jobs=jobs, on_error=lambda where, error: None) as index:
            as_query = missed(index, {picture: mark for mark, picture in hard.items()})
            index.remove(*hard)
            index.add(list(hard.values()))
            return {"query": as_query, "indexed": missed(index, hard)}


@click.command(help=__doc__)
@click.argument("register", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
@click.option("--form", "forms", multiple=True, type=click.Choice(list(FORMS)))
@click.option("--count", default=100, show_default=True, help="Marks for each form.")
@click.option("--seed", default=0, show_default=True, help="Chooses the marks and the scenes.")
@click.option("--jobs", default=1, show_default=True)
@click.option("--misses", is_flag=True, help="Also name the marks that were missed.")
def main(register: Path, work: Path, forms, count: int, seed: int, jobs: int, misses: bool) -> None:
    clean = work / "clean.idx"
    if not clean.exists():
        work.mkdir(parents=True, exist_ok=True)
        Index.build(clean, register, jobs=jobs).close()
    for form in forms or FORMS:
        marks = sorted(register.iterdir())
        random.Random(f"{seed} {form}").shuffle(marks)
        folder = work / f"{form}-{seed}"
        hard = {str(mark): str(staged(form, mark, folder, seed)) for mark in marks[:count]}
        found = misses_both_ways(clean, hard, jobs)
        line = {way: round(1 - len(names) / len(hard), 3) for way, names in found.items()}
        click.echo(orjson.dumps({"form": form, **line} | ({"misses": found} if misses else {})))


if __name__ == "__main__":
    main()

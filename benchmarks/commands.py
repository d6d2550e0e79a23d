"""Time every command and the Python API, on one image and on large collections.

    python benchmarks/commands.py DATA [--collection NAME] [--only PATTERN] [--runs N]

DATA holds brands/, web-logos/ and uspto/. Prints a Markdown table of wall and CPU seconds and
peak memory for each collection. Run it on an idle machine.
"""

import re
import shutil
import tempfile
from pathlib import Path

import click
from timing import Cost, cost_of, median_cost, median_ms

import hovw_core

COLLECTIONS = ("one", "web-logos", "brands")
STAGES = "hovw-binarize images | hovw-shapes | hovw-features | hovw-words | hovw-tree"
PIPED, FUSED = "piped stages", "hovw-index build"
# In this order, each finds what the earlier ones wrote.
COMMANDS = {
    "hovw-binarize": "hovw-binarize images -o layers.jsonl",
    "hovw-shapes": "hovw-shapes layers.jsonl -o shapes.jsonl",
    "hovw-features": "hovw-features shapes.jsonl -o features.jsonl",
    "hovw-words": "hovw-words features.jsonl -o words.jsonl",
    "hovw-tree": "hovw-tree words.jsonl -o trees.jsonl",
    PIPED: STAGES,
    "paper: image to features": "hovw-binarize --preset paper images | hovw-shapes "
    "| hovw-features -o paper.jsonl",
    "paper: hovw-words --fit": "hovw-words --fit paper.jsonl -o words.model",
    "paper: words and trees": "hovw-words --model words.model paper.jsonl "
    "| hovw-tree -o paper-trees.jsonl",
    "paper: hovw-ted": "hovw-ted paper-trees.jsonl --npy distances.npy",
    "paper: hovw-cluster --fit": "hovw-cluster --fit paper-trees.jsonl -o clusters.model",
    "paper: hovw-cluster": "hovw-cluster --model clusters.model paper-trees.jsonl",
    "paper: hovw-index build": "hovw-index build paper.idx --preset paper images",
    "paper: hovw-search, all": "hovw-search paper.idx images",
    FUSED: "hovw-index build marks.idx images",
    "hovw-index add, unchanged": "hovw-index add marks.idx images",
    "hovw-index metadata": "hovw-index metadata marks.idx table.csv",
    "hovw-index info": "hovw-index info marks.idx",
    "hovw-index check": "hovw-index check marks.idx",
    "hovw-index export": "hovw-index export marks.idx",
    "hovw-index duplicates": "hovw-index duplicates marks.idx",
    "hovw-index merge": "rm -rf copy.idx; hovw-index merge copy.idx marks.idx",
    "copy and hovw-index remove": "rm -rf copy.idx; cp -r marks.idx copy.idx; "
    "hovw-index remove copy.idx --where class=0",
    "hovw-search, one": "hovw-search marks.idx query -o hits.jsonl",
    "hovw-search, one, --where": "hovw-search marks.idx query --where class=0",
    "hovw-search, one, --exhaustive": "hovw-search marks.idx query --exhaustive",
    "hovw-search, one, --expand": "hovw-search marks.idx query --expand",
    "hovw-search, one, in a folder": "hovw-search images query",
    "hovw-search, all": "hovw-search marks.idx images -o all-hits.jsonl",
    "hovw-eval": "hovw-eval all-hits.jsonl --pairs pairs.csv",
    "hovw-report": "head -n 2000 all-hits.jsonl | hovw-report marks.idx -o report.html",
    "hovw-show": "head -n 1 trees.jsonl | hovw-show -o tree.png",
    "hovw-watch": "rm -f seen*; hovw-watch marks.idx query --state seen; [[ $? = [03] ]]",
    "hovw-uspto marks": "hovw-uspto marks uspto/apc-sample.zip",
    "hovw-uspto oppositions": "hovw-uspto oppositions uspto/tt251014.zip 2> counts.txt",
}


def lay_out(work: Path, data: Path, collection: str) -> list[Path]:
    source = data / ("web-logos" if collection == "web-logos" else "brands/register")
    originals = sorted(source.iterdir())[: 1 if collection == "one" else None]
    (work / "images").mkdir()
    images = [Path(shutil.copy(path, work / "images")) for path in originals]
    shutil.copy(images[0], work / "query")
    (work / "uspto").symlink_to(data / "uspto")
    classes = (f"{path.name},{number % 45}\n" for number, path in enumerate(images))
    (work / "table.csv").write_text("file,class\n" + "".join(classes))
    pairs = (f"{path.name},{path.name}\n" for path in images)
    (work / "pairs.csv").write_text("query,relevant\n" + "".join(pairs))
    return images


def time_api(work: Path, images: list[Path]) -> dict[str, float]:
    some = (images * 50)[:50]
    build = median_ms(lambda _: hovw_core.Index.build(work / "api.idx", images).close(), range(2))
    with hovw_core.Index(work / "api.idx") as index:
        index.search(images[0])
        return {
            "Index.build": build,
            "Index()": median_ms(lambda _: hovw_core.Index(index.folder).close(), some),
            "describe": median_ms(hovw_core.describe, some),
            "search": median_ms(index.search, some),
            "search_id": median_ms(index.search_id, map(str, some)),
            "remove and add": median_ms(lambda p: (index.remove(str(p)), index.add(p)), some[:9]),
        }


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--collection", "collections", type=click.Choice(COLLECTIONS), multiple=True)
@click.option("--only", default="", help="Repeat and list only the rows that match this pattern.")
@click.option("--runs", default=1, show_default=True, help="Timed runs, after one that is not.")
def main(data: Path, collections: tuple[str, ...], only: str, runs: int) -> None:
    for collection in collections or COLLECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            images = lay_out(work, data, collection)
            click.echo(
                f"\n| {collection}: {len(images):,} | wall s | CPU s | MB |\n|---|--:|--:|--:|"
            )
            costs: dict[str, Cost] = {}
            for name, command in COMMANDS.items():
                if re.search(only, name):
                    costs[name] = median_cost(command, runs=runs, cwd=work)
                    click.echo("| {} | {:.2f} | {:.2f} | {:.0f} |".format(name, *costs[name]))
                elif " -o " in command or "build" in command or "metadata" in command:
                    cost_of(command, cwd=work)
            if {PIPED, FUSED} <= costs.keys():
                ratio = costs[PIPED].cpu_seconds / costs[FUSED].cpu_seconds
                click.echo(f"| {PIPED} / {FUSED} | | {ratio:.2f} | |")
            if re.search(only, "API"):
                for name, milliseconds in time_api(work, images).items():
                    click.echo(f"| API: {name} | {milliseconds / 1000:.4f} | | |")


if __name__ == "__main__":
    main()

"""Time every command, the Python API and HTTP: on one mark, large pictures and a register.

    python benchmarks/commands.py DATA [--collection NAME] [--only PATTERN] [--runs N]

DATA holds brands/, names/, web-logos/ and uspto/. Prints a Markdown table of wall and CPU seconds
and peak memory for each collection. Run it on an idle machine.
"""

import csv
import re
import shutil
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path
from runpy import run_path

import click
from calls import time_api, time_http
from timing import Cost, cost_of, median_cost
from wording.disputes import table

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
NAME = "SANAFOR"
COLLECTIONS = ("one", "web-logos", "brands")
STAGES = "hovw-binarize images | hovw-shapes | hovw-features | hovw-words | hovw-tree"
PIPED, FUSED, FIRST_RUN = "piped stages", "hovw-index build", "the first run, which compiles"
# In this order, each finds what the earlier ones wrote.
COMMANDS = {
    "hovw-binarize": "hovw-binarize images -o layers.jsonl",
    "hovw-lettering": "hovw-lettering layers.jsonl",
    "hovw-shapes": "hovw-shapes layers.jsonl -o shapes.jsonl",
    "hovw-features": "hovw-features shapes.jsonl -o features.jsonl",
    "hovw-words": "hovw-words features.jsonl -o words.jsonl",
    "hovw-tree": "hovw-tree words.jsonl -o trees.jsonl",
    PIPED: STAGES,
    "deep: hovw-embed": "hovw-embed trees.jsonl -o deep.jsonl",
    "deep: hovw-index build": "hovw-index build deep.idx --deep deep.jsonl",
    "deep: hovw-search, one": "hovw-search deep.idx query",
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
    "hovw-index build, names": "hovw-index build names.idx names.csv",
    "hovw-index add, unchanged": "hovw-index add marks.idx images",
    "hovw-index metadata": "hovw-index metadata marks.idx table.csv",
    "hovw-index upgrade, unchanged": "hovw-index upgrade marks.idx",
    "hovw-index info": "hovw-index info marks.idx",
    "hovw-index check": "hovw-index check marks.idx",
    "hovw-index export": "hovw-index export marks.idx",
    "hovw-index duplicates": "hovw-index duplicates marks.idx",
    "hovw-index merge": "rm -rf copy.idx; hovw-index merge copy.idx marks.idx",
    "copy and hovw-index remove": "rm -rf copy.idx; cp -r marks.idx copy.idx; "
    "hovw-index remove copy.idx --where class=1",
    "hovw-search, one": "hovw-search marks.idx query -o hits.jsonl",
    "hovw-search, one, --where": "hovw-search marks.idx query --where class=1",
    "hovw-search, one, --exhaustive": "hovw-search marks.idx query --exhaustive",
    "hovw-search, one, --expand": "hovw-search marks.idx query --expand",
    "hovw-search, one, -k all": "hovw-search marks.idx query -k all",
    "hovw-search, one, --like": 'hovw-search marks.idx query --like "$(ls -d images/* | sed 1q)"',
    "hovw-search, one, as a report": "hovw-search marks.idx query -o one.html",
    "hovw-search, a name": f"hovw-search marks.idx --wording {NAME}",
    "hovw-search, one, in a folder": "hovw-search images query",
    "hovw-search, all": "hovw-search marks.idx images -o all-hits.jsonl",
    "hovw-eval": "hovw-eval all-hits.jsonl --pairs pairs.csv",
    "hovw-report": "head -n 2000 all-hits.jsonl | hovw-report marks.idx -o report.html",
    "hovw-show": "head -n 1 trees.jsonl | hovw-show -o tree.png",
    "hovw-watch": "rm -f seen*; hovw-watch marks.idx query --state seen; [[ $? = [03] ]]",
    "hovw-uspto marks": "hovw-uspto marks uspto/apc-sample.zip",
    "hovw-uspto oppositions": "hovw-uspto oppositions uspto/tt251014.zip 2> counts.txt",
    "hovw-uspto images": "hovw-uspto images downloads/controls.csv --images downloads/hrs*",
    "hovw-uspto update": "rm -rf uspto.idx; hovw-uspto update uspto.idx downloads/{apc,hrs}*",
    "hovw-judge init": "rm -f votes.db*; hovw-judge init votes.db judged.csv --judge A",
    "hovw-judge add-judge": "rm -f more.db*; cp votes.db more.db; hovw-judge add-judge more.db B",
    "hovw-judge status": "hovw-judge status votes.db",
    "hovw-judge export": "hovw-judge export votes.db truth",
    FIRST_RUN: "rm -rf compiled; NUMBA_CACHE_DIR=compiled hovw-search query query",
}
WRITES = re.compile(" -o | build | metadata | init ")


def lay_out(work: Path, data: Path, collection: str, most: int | None) -> list[Path]:
    source = data / ("web-logos" if collection == "web-logos" else "brands/register")
    originals = sorted(source.iterdir())[: 1 if collection == "one" else most]
    (work / "images").mkdir()
    images = [Path(shutil.copy(path, work / "images")) for path in originals]
    shutil.copy(images[0], work / "query")
    (work / "uspto").symlink_to(data / "uspto")
    run_path(EXAMPLES / "uspto/make_downloads.py")["main"](work / "downloads")
    files, names = [path.name for path in images], table(data / "names/register.tsv")
    shown = [f"images/{file}" for file in files[:100]]
    tables = {
        "table.csv": [
            ("file", "class", "wording"),
            *zip(files, cycle(range(1, 46)), (name for _, name in names)),
        ],
        "names.csv": [("id", "wording"), *names[: 10 * len(files)]],
        "pairs.csv": [("query", "relevant"), *zip(files, files, strict=True)],
        "judged.csv": [("query", "relevant"), *zip(cycle(["query"]), shown)],
    }
    for name, rows in tables.items():
        with (work / name).open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(rows)
    return images


def left_out(name: str, collection: str, deep: bool) -> bool:
    return (name.startswith("deep") and not deep) or (name == FIRST_RUN and collection != "one")


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--collection", "collections", type=click.Choice(COLLECTIONS), multiple=True)
@click.option("--only", default="", help="Repeat and list only the rows that match this pattern.")
@click.option(
    "--runs", default=1, show_default=True, help="Timed runs after a first; 0 times that."
)
@click.option("--most", type=int, help="Take only so many images of a collection, for a trial.")
@click.option("--deep", is_flag=True, help="Also time the deep channel, which takes minutes.")
def main(
    data: Path, collections: tuple[str, ...], only: str, runs: int, most: int | None, deep: bool
) -> None:
    for collection in collections or COLLECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            images = lay_out(work, data, collection, most)
            click.echo(
                f"\n| {collection}: {len(images):,} | wall s | CPU s | MB |\n|---|--:|--:|--:|"
            )
            costs: dict[str, Cost] = {}
            for name, command in COMMANDS.items():
                if left_out(name, collection, deep):
                    continue
                if re.search(only, name):
                    once = name == FIRST_RUN or not runs
                    measure = cost_of if once else partial(median_cost, runs=runs)
                    costs[name] = measure(command, cwd=work)
                    click.echo("| {} | {:.2f} | {:.2f} | {:.0f} |".format(name, *costs[name]))
                elif WRITES.search(command):
                    cost_of(command, cwd=work)
            if {PIPED, FUSED} <= costs.keys():
                ratio = costs[PIPED].cpu_seconds / costs[FUSED].cpu_seconds
                click.echo(f"| {PIPED} / {FUSED} | | {ratio:.2f} | |")
            for kind, time_calls in (("API", time_api), ("HTTP", time_http)):
                for name, ms in time_calls(work, images, NAME) if re.search(only, kind) else ():
                    click.echo(f"| {kind}: {name} | {ms / 1000:.4f} | | |")


if __name__ == "__main__":
    main()

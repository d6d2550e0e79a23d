"""The deep channel beside plain `transformers`: a build, and one whole search.

    python benchmarks/deep_speed.py FOLDER [--marks N]

hovw is timed as whole commands, with all their processes and channels. The peer's build is its loop
alone, in the faster precision; its search is a script that loads the vision half and embeds one
picture.
"""

import sys
import tempfile
import time
from pathlib import Path

import click
import peers
import torch
from timing import cost_of, median_cost

from hovw_core.index.snapshot import in_batches

TRIAL = 8


def peer_seconds(paths: list[str], precision: str) -> float:
    """CPU time a mark."""
    peers.outputs(paths[:1], precision)
    began = time.process_time()
    for batch in in_batches(paths, TRIAL):
        peers.outputs(batch, precision)
    return (time.process_time() - began) / len(paths)


@click.command()
@click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--marks", default=400, show_default=True)
def main(folder: Path, marks: int) -> None:
    torch.set_num_threads(1)
    paths = [str(path) for path in sorted(folder.iterdir())[:marks]]
    precision = min(("float32", "bfloat16"), key=lambda each: peer_seconds(paths[:TRIAL], each))
    theirs = peer_seconds(paths[: max(TRIAL, marks // 5)], precision)
    with tempfile.TemporaryDirectory() as work:
        cost_of("hovw-index", "build", f"{work}/warm", "--deep", *paths[:TRIAL])
        build = cost_of("hovw-index", "build", f"{work}/index", "--deep", *paths)
        ours = build.cpu_seconds / len(paths)
        click.echo(f"a mark: {ours:.3f} s, and {theirs:.3f} s in {precision}: {theirs / ours:.2f}x")
        script = f"import peers; peers.outputs([{paths[0]!r}], {precision!r})"
        for name, command in (
            ("one search", ("hovw-search", f"{work}/index", paths[0])),
            ("by description", ("hovw-search", f"{work}/index", "--describe", "a lion's head")),
            ("the peer's script", (sys.executable, "-c", script)),
        ):
            click.echo(f"{name}: {median_cost(*command, runs=3, cwd=Path(__file__).parent)}")


if __name__ == "__main__":
    main()

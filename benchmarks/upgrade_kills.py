"""Kill `hovw-index upgrade` at random moments, and see that nothing is lost.

    python benchmarks/upgrade_kills.py OLD_INDEX WORK [--kills 50]

OLD_INDEX was built by an earlier release; run this in the folder where it was built. After each
kill, `check` must pass and every mark must have its id, metadata and vectors. Each upgrade that
is finished at last must equal one that was never interrupted.
"""

import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import click
import orjson

from hovw_core import Index
from hovw_core.records.jsonl import dumps

HOVW_INDEX = Path(sys.executable).with_name("hovw-index")


def contents(folder: Path, *fields: str) -> list[bytes]:
    with Index(folder) as index:
        index.check()
        return [dumps({name: each.get(name) for name in fields or each}) for each in index.export()]


def killed(index: Path, seconds: float | None) -> bool:
    try:
        command = HOVW_INDEX, "upgrade", index
        subprocess.run(command, timeout=seconds, check=True, stderr=subprocess.DEVNULL)
    except subprocess.TimeoutExpired:  # after SIGKILL
        return True
    return False


@click.command()
@click.argument("old", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--kills", default=50, show_default=True)
def main(old: Path, work: Path, kills: int) -> None:
    chance, index, kept = random.Random(0), work / "register.idx", ("id", "meta", "vectors")
    before, outcomes = contents(old, *kept), Counter()
    shutil.copytree(old, index)
    began = time.monotonic()
    killed(index, None)
    seconds, after = time.monotonic() - began, contents(index)
    while outcomes.total() < kills:
        shutil.rmtree(index)
        shutil.copytree(old, index)
        while killed(index, chance.uniform(0.02, 0.8) * seconds):
            assert contents(index, *kept) == before, "a mark is lost"
            with Index(index) as opened:
                info = opened.info()
            described = sum(b'"palette"' in line for line in contents(index))
            stage = "describing" if 0 < described < len(before) else f"{described} described"
            outcomes[f"format {info['format']}, {stage}"] += 1
        assert contents(index) == after, "the upgrade ended otherwise than an uninterrupted one"
    click.echo(orjson.dumps({"kills": outcomes.total(), **dict(sorted(outcomes.items()))}))


if __name__ == "__main__":
    main()

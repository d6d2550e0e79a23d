"""Kill hovw-index at random moments of add, remove, merge and build, and see that nothing is lost.

    python benchmarks/kills.py WORK [--kills 200] [--images FOLDER]

After each kill, `check` must pass, each mark must be as it was before the command or as the
command leaves it, and a rerun must complete the change. Without --images the marks are random
vectors, enough of them that inverted files are trained and merged under fire.
"""

import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import click
import numpy as np
import orjson

from hovw_core import Index

COMMANDS = ("add", "remove", "merge", "build")
HOVW_INDEX = Path(sys.executable).with_name("hovw-index")
Marks = dict[str, int]  # each id's version


class Trial:
    def __init__(self, work: Path, size: int, images: list[Path], seed: int) -> None:
        self.work, self.size, self.images = work, size, images
        self.index = work / "register.idx"
        self.chance = random.Random(seed)
        self.marks: Marks = {}
        self.versions = 0
        self.seconds = dict.fromkeys(COMMANDS, 0.5 + size / 4000) | {"remove": 0.1}

    def record(self, mark_id: str, version: int) -> dict:
        record = {"hovw": 1, "id": mark_id, "meta": {"version": version}}
        if self.images:
            image = self.images[version % len(self.images)]
            return record | {"stage": "source", "source": {"path": str(image)}}
        rows = np.random.default_rng(version).integers(-99, 99, (16, 8))
        return record | {"vectors": {"random": rows}}

    def draw(self, count: int) -> Marks:
        """New versions of marks, of which about half are already indexed."""
        numbers = self.chance.sample(range(2 * self.size), count)
        self.versions += count
        return {f"mark-{n}": self.versions - place for place, n in enumerate(numbers)}

    def write(self, marks: Marks) -> Path:
        option = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
        path = self.work / "input.jsonl"
        path.write_bytes(
            b"".join(orjson.dumps(self.record(*m), option=option) for m in marks.items())
        )
        return path

    def plan(self, command: str) -> tuple[list, Marks]:
        """The command's arguments, and the marks that it should leave."""
        if command == "remove":
            gone = set(self.chance.sample(sorted(self.marks), len(self.marks) // 2))
            (self.work / "ids.txt").write_text("\n".join(gone))
            left = {name: version for name, version in self.marks.items() if name not in gone}
            return ["--skip-bad", "--ids-from", self.work / "ids.txt"], left
        fresh = self.draw(self.size)
        if command == "merge":
            Index.build(self.work / "shard.idx", self.write(fresh)).close()
            return [self.work / "shard.idx"], self.marks | fresh
        return [self.write(fresh)], fresh if command == "build" else self.marks | fresh

    def run(self, command: str, arguments: list, kill: bool) -> bool:
        """Whether the command was killed. Most kills wait until it is past its imports."""
        lock = self.index / "hovw-index.lock"
        lock.unlink(missing_ok=True)
        log = self.work / "errors.txt"
        with log.open("wb") as errors:
            process = subprocess.Popen([HOVW_INDEX, command, self.index, *arguments], stderr=errors)
        patient = not kill or self.chance.random() < 0.9
        while patient and not lock.exists() and process.poll() is None:
            time.sleep(0.002)
        began = time.monotonic()
        try:
            limit = self.chance.uniform(0, self.seconds[command]) if kill else None
            process.wait(limit)
        except subprocess.TimeoutExpired:
            process.kill()
            self.seconds[command] *= 1.25  # until the moments reach past its end
            return process.wait() == -signal.SIGKILL
        assert process.returncode == 0, f"{command} failed: {log.read_text()[-500:]}"
        if kill:
            self.seconds[command] = time.monotonic() - began
        return False

    def read(self) -> Marks:
        """Check the index, and that the faiss files find what the database holds."""
        with Index(self.index) as index:
            index.check()
            found = {record["id"]: record["meta"]["version"] for record in index.export()}
            for name in self.chance.sample(sorted(found), min(3, len(found))):
                hits = index.search(self.record(name, found[name]))
                assert any(h["id"] == name and h["distance"] < 1e-3 for h in hits), name
        return found

    def attempt(self, command: str) -> str | None:
        """How far the killed command had come; None if it finished first."""
        if command == "build" and self.chance.random() < 0.3:
            shutil.rmtree(self.index)
            self.marks = {}
        before = self.marks
        arguments, after = self.plan(command)
        outcome = None
        if self.run(command, arguments, kill=True):
            found = self.read() if before or self.index.exists() else {}
            for name in before.keys() | after.keys() | found.keys():
                assert found.get(name) in (before.get(name), after.get(name)), f"{name} is lost"
            outcome = "untouched" if found == before else "done" if found == after else "partly"
            all_or_nothing = command == "remove" or (command == "build" and before)
            assert outcome != "partly" or not all_or_nothing, f"half of a {command} is visible"
            self.run(command, arguments, kill=False)
        assert self.read() == after, f"{command} did not complete"
        self.marks = after
        return outcome


@click.command()
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--kills", default=200, show_default=True)
@click.option("--size", type=int, help="Marks in each change.  [default: 4500, or 300 images]")
@click.option("--images", type=click.Path(exists=True, path_type=Path), help="A folder of PNGs.")
@click.option("--seed", default=0, show_default=True)
def main(work: Path, kills: int, size: int | None, images: Path | None, seed: int) -> None:
    work.mkdir(parents=True, exist_ok=True)
    pictures = sorted(images.absolute().glob("*.png")) if images else []
    trial = Trial(work, size or (300 if images else 4500), pictures, seed)
    trial.marks = trial.draw(trial.size)
    Index.build(trial.index, trial.write(trial.marks)).close()
    outcomes: Counter[str] = Counter()
    while outcomes.total() < kills:
        command = COMMANDS[outcomes.total() % len(COMMANDS)]
        if outcome := trial.attempt(command if trial.marks else "add"):
            outcomes[f"{command} {outcome}"] += 1
    click.echo(orjson.dumps({"kills": outcomes.total(), **dict(sorted(outcomes.items()))}))


if __name__ == "__main__":
    main()

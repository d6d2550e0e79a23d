"""Whether logos are found however they were saved, and whether bad files are refused cheaply.

    python benchmarks/robustness.py DATA [--only ordinary|bad|web-logos]...

DATA holds ordinary/, bad/, web-logos/ and brands/register/. Everything runs through the installed
commands. One JSON line is printed for each check, and the status is 1 if any falls short.
"""

import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import click
from PIL import Image
from timing import ENVIRONMENT


def run(*command, given: bytes = b"", check: bool = True) -> subprocess.CompletedProcess:
    result = subprocess.run(
        list(map(str, command)), input=given, capture_output=True, env=ENVIRONMENT
    )
    if check and result.returncode:
        raise click.ClickException(result.stderr.decode(errors="replace"))
    return result


def lines(result: subprocess.CompletedProcess) -> list[dict]:
    return [json.loads(line) for line in result.stdout.splitlines()]


def misses(index: Path, wanted: dict[str, str]) -> list[str]:
    """The queries whose first hit is not the wanted one."""
    first = {hit["query"]: hit["id"] for hit in lines(run("hovw-search", index, *wanted, "-k", 1))}
    return [query for query, answer in wanted.items() if first.get(query) != answer]


def ordinary(data: Path, work: Path) -> dict:
    """Each variant must find its folder's clean.png first, and have as many objects and holes."""
    files = sorted((data / "ordinary").glob("*/*"))
    clean = {str(path): str(path.with_name("clean.png")) for path in files}
    register = (data / "brands" / "register", *sorted(set(clean.values())))
    run("hovw-index", "build", work / "ordinary", *register)
    not_first = misses(work / "ordinary", clean)
    holes = {
        record["id"]: sorted(shape["hole"] for shape in record["shapes"])
        for record in lines(run("hovw-shapes", given=run("hovw-binarize", *files).stdout))
    }
    other_count = [path for path in clean if holes[path] != holes[clean[path]]]
    return {
        "files": len(files),
        "not_first": not_first,
        "other_count": other_count,
        "passed": bool(files) and not (not_first or other_count),
    }


def bad(data: Path, work: Path) -> dict:
    """Each bad file must get one line that names it, while a good file beside it is processed."""
    good = min((data / "ordinary").glob("*/clean.png"))
    files = sorted((data / "bad").iterdir())
    wrong, slowest = [], 0.0
    for path in files:
        began = time.perf_counter()
        result = run("hovw-binarize", path, good, check=False)
        slowest = max(slowest, time.perf_counter() - began)
        named = [path.name.encode() in line for line in result.stderr.splitlines()]
        if (result.returncode, named, len(lines(result))) != (1, [True], 1):
            wrong.append(path.name)
    # The largest of all child processes so far, which is why this check runs first.
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    return {
        "files": len(files),
        "wrong": wrong,
        "slowest_seconds": round(slowest, 2),
        "peak_mb": peak_mb,
        "passed": bool(files) and not wrong and slowest <= 2 and peak_mb <= 1000,
    }


def web_logos(data: Path, work: Path) -> dict:
    """A half-size JPEG of each logo, on white at quality 75, must find its original first."""
    originals = {}
    for path in sorted((data / "web-logos").iterdir()):
        logo = Image.open(path).convert("RGBA")
        flat = Image.alpha_composite(Image.new("RGBA", logo.size, "white"), logo).convert("RGB")
        copy = work / f"{path.name}.jpg"
        flat.resize((logo.width // 2, logo.height // 2), Image.Resampling.LANCZOS).save(copy)
        originals[str(copy)] = str(path)
    run("hovw-index", "build", work / "web-logos", data / "web-logos")
    [info] = lines(run("hovw-index", "info", work / "web-logos"))
    not_first = [Path(copy).name for copy in misses(work / "web-logos", originals)]
    return {
        "files": len(originals),
        "indexed": info["marks"],
        "not_first": not_first,
        "passed": info["marks"] == len(originals) and len(not_first) <= 0.02 * len(originals),
    }


CHECKS = {"bad": bad, "ordinary": ordinary, "web-logos": web_logos}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(list(CHECKS)), multiple=True)
def main(data: Path, only: tuple[str, ...]) -> None:
    passed = True
    with tempfile.TemporaryDirectory() as work:
        for name, check in CHECKS.items():
            if not only or name in only:
                result = check(data, Path(work))
                click.echo(json.dumps({"check": name, **result}))
                passed &= result["passed"]
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()

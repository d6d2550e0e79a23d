"""What HTTP adds to a search, the server under load during an add, and the time for a report.

Usage: python benchmarks/desk.py INDEX QUERIES [--requests N]

QUERIES is a folder of PNG images. INDEX is copied, so it does not change.
"""

import argparse
import http.client
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil
from timing import ENVIRONMENT, cost_of

CLIENTS, TIMED, REPORTED = 8, 200, 100
ADDED_AT_ONCE = 100


@contextmanager
def serving(*words: str | Path) -> Iterator[tuple[int, psutil.Process]]:
    command = [*words, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as server:
        try:
            address = next(filter(None, (re.search(r":(\d+)/", line) for line in server.stderr)))
            threading.Thread(target=lambda: list(map(print, server.stderr)), daemon=True).start()
            yield int(address[1]), psutil.Process(server.pid)
        finally:
            server.kill()


def post(connection: http.client.HTTPConnection, image: bytes) -> bool:
    connection.request("POST", "/api/search?k=10", image)
    response = connection.getresponse()
    return len(json.loads(response.read()).get("hits", ())) == 10 and response.status == 200


def overhead(index: Path, port: int, server: psutil.Process, queries: list[Path]) -> dict:
    """The two routes take turns, so that other load weighs on both alike."""
    from threadpoolctl import threadpool_limits

    from hovw_core.inputs.images import ImageSource
    from hovw_core.search.options import SearchOptions
    from hovw_core.search.searcher import Searcher

    searcher, connection = Searcher(index), http.client.HTTPConnection("127.0.0.1", port)
    library, served = [], []
    with threadpool_limits(1):
        searcher.search(ImageSource.from_path(queries[-1]), SearchOptions())
        post(connection, queries[-1].read_bytes())
        ours, theirs = time.process_time(), sum(server.cpu_times()[:2])
        for path in queries[:TIMED]:
            image, began = path.read_bytes(), time.perf_counter()
            searcher.search(ImageSource.from_path(path), SearchOptions())
            between = time.perf_counter()
            if not post(connection, image):
                raise SystemExit(f"{path}: the search failed")
            library.append(1000 * (between - began))
            served.append(1000 * (time.perf_counter() - between))
    added = [b - a for a, b in zip(library, served, strict=True)]
    times = {"library_ms": library, "http_ms": served, "added_ms": added}
    medians = {name: round(statistics.median(values), 2) for name, values in times.items()}
    spent = {"library_and_client_cpu_ms": time.process_time() - ours}
    spent["server_cpu_ms"] = sum(server.cpu_times()[:2]) - theirs
    return medians | {name: round(1000 * cpu / len(added), 2) for name, cpu in spent.items()}


def load(
    index: Path, port: int, server: psutil.Process, queries: list[Path], requests: int
) -> dict:
    """One add follows another, each of new ids, for as long as the clients run."""
    images, numbers, done = [path.read_bytes() for path in queries], count(), threading.Event()
    memory: dict[int, int] = {}

    def client() -> int:
        connection, errors = http.client.HTTPConnection("127.0.0.1", port), 0
        while (number := next(numbers)) < requests:
            errors += not post(connection, images[number % len(images)])
            if (number + 1) % (requests // 10) == 0:
                usage = server.memory_info()  # mapped index files are not the server's own
                memory[number] = usage.rss - getattr(usage, "shared", 0)
        return errors

    def add() -> int:
        adds = 0
        while not done.is_set():
            head = {"hovw": 1, "stage": "source"}
            sources = (
                head | {"id": f"added/{adds}/{n}", "source": {"path": str(path)}}
                for n, path in enumerate(queries[adds % 7 :: 7][:ADDED_AT_ONCE])
            )
            lines = (json.dumps(source).encode() + b"\n" for source in sources)
            cost_of("hovw-index", "add", index, "-j1", lines=lines)
            adds += 1
        return adds

    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        adding, clients = pool.submit(add), [pool.submit(client) for _ in range(CLIENTS)]
        try:
            errors = sum(each.result() for each in clients)
        finally:
            done.set()
        seconds = round(time.perf_counter() - began, 1)
    tenths = [round(memory[number] / 1e6, 1) for number in sorted(memory)]
    counts = {"requests": requests, "errors": errors, "adds": adding.result()}
    return counts | {"seconds": seconds, "own_mb_after_each_tenth": tenths}


def report(index: Path, queries: list[Path], scratch: Path) -> dict:
    hits, page = scratch / "hits.jsonl", scratch / "report.html"
    cost_of("hovw-search", index, *queries[:REPORTED], "-k", 20, "-j1", "-o", hits)
    cost = cost_of("hovw-report", index, hits, "-o", page)
    sizes = {"hits": hits.read_bytes().count(b"\n"), "file_mb": round(page.stat().st_size / 1e6, 1)}
    return sizes | cost._asdict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("index", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--requests", type=int, default=2000)
    given = parser.parse_args()
    queries = sorted(given.queries.rglob("*.png"), key=lambda path: path.name)
    with tempfile.TemporaryDirectory() as scratch:
        index = shutil.copytree(given.index, Path(scratch, "index"))
        print(json.dumps({"report": report(index, queries, Path(scratch))}), flush=True)
        with serving("hovw-serve", index) as (port, server):
            print(json.dumps({"search": overhead(index, port, server, queries)}), flush=True)
            print(json.dumps({"load": load(index, port, server, queries, given.requests)}))


if __name__ == "__main__":
    main()

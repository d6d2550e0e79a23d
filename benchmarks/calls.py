"""The Python API and the HTTP routes, for commands.py: the median milliseconds of each call."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import orjson
from desk import serving
from timing import median_ms

from hovw_core import Index, describe

Rows = Iterator[tuple[str, float]]

CALLS = 20


def time_api(work: Path, images: list[Path], name: str) -> Rows:
    some, ids = (images * CALLS)[:CALLS], [*map(str, (images * CALLS)[:CALLS])]
    folder, table = work / "api.idx", work / "table.csv"
    yield "describe", median_ms(describe, some)
    yield "Index.build", median_ms(lambda _: Index.build(folder, images).close(), range(1))
    yield "Index()", median_ms(lambda _: Index(folder).close(), some)
    with Index(folder) as index:
        yield "update_metadata", median_ms(index.update_metadata, [table])
        yield "search", median_ms(index.search, some)
        yield "search, a name", median_ms(lambda _: index.search(wording=name), some)
        yield "search_id", median_ms(index.search_id, ids)
        yield "search_many, all", median_ms(lambda each: [*index.search_many(each)], [images])
        yield "export", median_ms(lambda _: sum(1 for _ in index.export()), range(1))
        for whole in (Index.info, Index.check, Index.duplicates, Index.upgrade):
            yield whole.__name__, median_ms(whole, [index])
        yield "remove and add", median_ms(lambda i: (index.remove(i), index.add(i)), ids[:9])
    with Index.build(work / "merged.idx") as index:
        yield "merge", median_ms(index.merge, [folder])


def time_http(work: Path, images: list[Path], name: str) -> Rows:
    some = (images * CALLS)[:CALLS]
    uploads, ids = [path.read_bytes() for path in some], [f"images/{path.name}" for path in some]
    began = time.perf_counter()
    with serving("hovw-serve", work / "marks.idx") as (port, _), closing(_Client(port)) as client:
        yield "hovw-serve, until it listens", _ms_since(began)
        yield (
            "the first search",
            median_ms(lambda body: client.ask("/api/search", body), uploads[:1]),
        )
        for route in ("/api/search", "/api/picture"):
            yield f"POST {route}", median_ms(lambda body, to=route: client.ask(to, body), uploads)
        for route in ("/", "/api/info", f"/api/search?wording={quote(name)}"):
            yield f"GET {route}", median_ms(client.ask, [route] * CALLS)
        for route in ("/api/search?id=", "/api/mark?id=", "/api/thumbnail?id=", "/api/find?text="):
            yield f"GET {route}", median_ms(client.ask, [route + quote(each) for each in ids])
        hits = client.ask("/api/search", uploads[0])
        for route, body in (("/api/marks", orjson.dumps({"ids": ids})), ("/api/export", hits)):
            yield (
                f"POST {route}",
                median_ms(lambda to, body=body: client.ask(to, body), [route] * 3),
            )
    began = time.perf_counter()
    judging = serving("hovw-judge", "serve", work / "votes.db")
    with judging as (port, _), closing(_Client(port)) as client:
        yield "hovw-judge serve, until it listens", _ms_since(began)
        seat = "/api" + re.search(r"/judges/\w+", client.ask("/").decode())[0]
        yield "a judge's picture", median_ms(client.ask, [f"{seat}/pictures/0/left"] * CALLS)

        def vote_and_undo(_: int) -> None:
            for change in ("vote", "undo"):
                client.ask(f"{seat}/{change}", orjson.dumps({"position": 0, "similar": True}))

        yield "a vote and its undoing", median_ms(vote_and_undo, range(CALLS))


class _Client(HTTPConnection):
    def __init__(self, port: int) -> None:
        super().__init__("127.0.0.1", port)

    def ask(self, route: str, body: bytes | None = None) -> bytes:
        self.request("GET" if body is None else "POST", route, body)
        response = self.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{route}: {response.status} {response.read()!r}")
        return response.read()


def _ms_since(began: float) -> float:
    return 1000 * (time.perf_counter() - began)

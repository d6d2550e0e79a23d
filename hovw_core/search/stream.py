"""Writing hits as they are found, so that a reader can tell a finished run from a cut-off one."""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import BinaryIO, TypeVar

from ..records.jsonl import dumps
from .formats import Layout

Query = TypeVar("Query")

_PATIENCE_SECONDS = 1.0


def run_tally(answered: int, failed: int, hits: int) -> dict[str, int]:
    """The field `run` of a finished run's last hit."""
    return {"queries": answered + failed, "failed": failed, "hits": hits}


class HitStream:
    """In JSON Lines the last hit gets the field `run`, so each line waits for the next."""

    def __init__(self, output: BinaryIO, layout: Layout) -> None:
        self._output, self._tallied = output, layout.name == "jsonl"
        self._held = b""
        self._answered = self._hits = 0
        self._turn = threading.Lock()
        output.write(layout.header())

    def add(self, text: bytes) -> None:
        """One query's hits, as the layout encoded them."""
        self._answered += 1
        self._hits += text.count(b"\n")
        if text:
            last_line = text.rfind(b"\n", 0, -1) + 1 if self._tallied else len(text)
            self._send(text[:last_line], hold=text[last_line:])

    def finish(self, failed: int) -> None:
        """Every query has been answered, apart from so many that could not be read."""
        run = run_tally(self._answered, failed, self._hits)
        with self._turn:
            if self._held:
                self._held = self._held.removesuffix(b"}\n") + b"," + dumps({"run": run})[1:]
        self.release()

    def release(self) -> None:
        """Write the waiting line as it is."""
        self._send(b"", hold=b"")

    def released_when_idle(self, queries: Iterable[Query]) -> Iterator[Query]:
        """The same queries, from a program that may read all its hits before it sends another."""
        waiting_since: float | None = None
        over = threading.Event()

        def watch() -> None:
            while not over.wait(_PATIENCE_SECONDS / 10):
                if (since := waiting_since) and time.monotonic() - since > _PATIENCE_SECONDS:
                    try:
                        self.release()
                    except OSError:
                        return  # The next write meets it too, where it can be reported.

        threading.Thread(target=watch, daemon=True).start()
        try:
            for query in queries:
                waiting_since = None
                yield query
                waiting_since = time.monotonic()
        finally:
            over.set()

    def _send(self, text: bytes, hold: bytes) -> None:
        with self._turn:
            text, self._held = self._held + text, hold
            if text:
                self._output.write(text)
                self._output.flush()

"""A fair, repeatable sample of a stream of marks, in bounded memory."""

import hashlib
import heapq
from collections.abc import Iterable
from typing import TypeVar

Value = TypeVar("Value")


def sample_by_id(items: Iterable[tuple[str, Value]], size: int) -> list[Value]:
    """The values of at most `size` (id, value) pairs. The order of the stream does not matter."""
    chosen = heapq.nsmallest(size, items, key=lambda item: _lot(item[0]))
    return [value for _, value in chosen]


def _lot(mark: str) -> bytes:
    return hashlib.blake2b(mark.encode(errors="replace"), digest_size=8).digest()

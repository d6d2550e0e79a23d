"""Reading a file's bytes, within the limit."""

import io
from typing import IO, Any

from .. import limits
from ..errors import BadImageError


def reason(error: Exception) -> str:
    """The cause of a failed read, without the file's name."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def check_size(size: int) -> None:
    """Refuse a file above the stated limit."""
    if size > limits.MAX_FILE_BYTES:
        raise BadImageError(
            f"the file is larger than the limit of {limits.MAX_FILE_BYTES // limits.MIB} MiB"
        )


def read_limited(stream: IO[bytes]) -> bytes:
    """All of `stream`, whose declared size may be unknown or false."""
    chunks = []
    size = 0
    while chunk := stream.read(limits.MIB // 8):
        size += len(chunk)
        check_size(size)
        chunks.append(chunk)
    return b"".join(chunks)


class Rejoined(io.RawIOBase):
    """A pipe with the bytes that were already taken from it put back in front."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)

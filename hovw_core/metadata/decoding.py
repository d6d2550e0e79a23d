"""A table's bytes as lines of text."""

import io
import logging
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from typing import IO

from ..errors import HovwError
from ..inputs.reading import Rejoined
from ..limits import MAX_LINE_BYTES, MIB

log = logging.getLogger("hovw")

START_BYTES = 16 * MIB  # by which the encoding is told


def text_lines(path: str, start: bytes, rest: IO[bytes]) -> Iterator[str]:
    """The lines of a stream whose first `START_BYTES` have been read as `start`."""
    encoding = _encoding(start if len(start) < START_BYTES else start.rpartition(b"\n")[0])
    unreadable = HovwError(
        f'{path}: not UTF-8, UTF-16 or Windows-1252 throughout; save the table as "CSV UTF-8"'
    )
    if encoding not in ("utf-8", "utf-16le", "utf-16be", "windows-1252"):
        raise unreadable
    if encoding == "windows-1252":
        if start.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
            raise unreadable
        log.info("%s: not UTF-8, so read as Windows-1252", path)
    text = io.TextIOWrapper(io.BufferedReader(Rejoined(start, rest)), encoding, newline="")
    try:
        while line := text.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES:
                raise HovwError(f"{path}: a line is over the limit of {len(line) // MIB} MiB")
            yield line.removeprefix("\ufeff")  # on any line, since files get joined
    except UnicodeError:
        raise unreadable from None


def _encoding(data: bytes) -> str | None:
    if data.isascii():  # spares the import
        return "utf-8"
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).original_encoding

"""The only reader and writer of JSON Lines."""

import codecs
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from .. import limits
from ..errors import BadRecordError, HovwError
from .schema import HEAD_FIELDS, Record, check_record

PathLike = str | os.PathLike[str]

READ_BUFFER_BYTES = 1 << 18
_DUMP_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class Line(NamedTuple):
    """One line, not yet parsed, so that a worker can do the parsing."""

    file: str
    number: int
    text: bytes

    @property
    def where(self) -> str:
        return f"{self.file}:{self.number}"

    @property
    def held_bytes(self) -> int:
        return len(self.text)

    def json(self) -> dict[str, Any]:
        """The line's JSON object. Errors leave it to the caller to say `where`."""
        try:
            value = orjson.loads(self.text)
        except orjson.JSONDecodeError as error:
            raise BadRecordError(self._diagnose(error)) from None
        if not isinstance(value, dict):
            raise BadRecordError("expected one JSON object a line; for an array, try jq -c '.[]'")
        return value

    def record(self) -> Record:
        """The line's record, with its common fields checked."""
        record = self.json()
        check_record(record)
        return record

    def _diagnose(self, error: orjson.JSONDecodeError) -> str:
        text = self.text.strip()
        if text in (b"{", b"[") and self.text.endswith(b"\n"):
            return "JSON spread over several lines; put each object on one line, as jq -c does"
        whole = text.rstrip(b",").endswith((b"}", b"]")) and "end of data" not in error.msg
        if text.startswith((b"{", b"[")) and not whole:
            return "the line is cut off; did the command that wrote it finish?"
        if "UTF-" in error.msg:
            return "not UTF-8 text; JSON Lines must be saved as UTF-8"
        if not text.startswith((b"{", b"[")):
            return "not JSON Lines: expected one JSON object a line"
        if b"}\r{" in text:
            return "the lines end with CR alone; convert them with tr '\\r' '\\n'"
        return f"malformed JSON at column {error.colno}: {error.msg}"


def printable(name: PathLike) -> str:
    """A file name as valid Unicode: bytes that are not UTF-8 are spelled like `\\xe9`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def input_name(path: PathLike) -> str:
    """How messages name an input."""
    return "<stdin>" if path == "-" else printable(path)


def open_binary(path: PathLike) -> AbstractContextManager[IO[bytes]]:
    """The file at `path`, or standard input for "-"."""
    if path != "-":
        return Path(path).open("rb", buffering=READ_BUFFER_BYTES)
    if sys.stdin is None:
        raise HovwError("standard input is closed")
    return nullcontext(sys.stdin.buffer)


def split_lines(stream: IO[bytes], name: str) -> Iterator[Line]:
    """The lines of `stream` that are not blank. Any of them may start with a BOM, after `cat`."""
    number = 0
    while text := stream.readline(limits.MAX_LINE_BYTES + 1):
        number += 1
        if len(text) > limits.MAX_LINE_BYTES:
            raise BadRecordError(
                f"{name}:{number}: the line is longer than the limit of "
                f"{limits.MAX_LINE_BYTES // limits.MIB} MiB"
            )
        text = text.removeprefix(codecs.BOM_UTF8)
        if text and not text.isspace():
            yield Line(name, number, text)


def read_lines(path: PathLike) -> Iterator[Line]:
    """The unparsed lines of a file, or of standard input for "-"."""
    with open_binary(path) as stream:
        yield from split_lines(stream, input_name(path))


def read_objects(path: PathLike) -> Iterator[tuple[str, dict[str, Any]]]:
    """("file:line", object) for each line of any JSON Lines file, such as hits."""
    for line in read_lines(path):
        try:
            yield line.where, line.json()
        except BadRecordError as error:
            raise BadRecordError(f"{line.where}: {error}") from None


def read_records(path: PathLike) -> Iterator[tuple[str, Record]]:
    """("file:line", record) for each line of a file of stage records."""
    for where, record in read_objects(path):
        try:
            check_record(record)
        except BadRecordError as error:
            raise BadRecordError(f"{where}: {error}") from None
        yield where, record


def dumps(value: Mapping[str, Any]) -> bytes:
    """One line of JSON, with its newline. Arrays become lists; NaN and infinity are refused.

    A stage record's fields are put in a fixed order, so its bytes do not depend on its route.
    """
    if "hovw" in value and "stage" in value:
        head = {name: value[name] for name in HEAD_FIELDS if name in value}
        value = head | dict(sorted(value.items()))
    try:
        line = orjson.dumps(value, option=_DUMP_OPTIONS)
    except orjson.JSONEncodeError:
        pass
    else:
        # orjson writes NaN as null, so a line without null needs no closer look.
        if b"null" not in line:
            return line
    try:
        return orjson.dumps(_encodable(value, "record"), option=_DUMP_OPTIONS)
    except (orjson.JSONEncodeError, RecursionError) as error:
        raise BadRecordError(f"cannot be written as JSON: {error}") from None


def _encodable(value: Any, field: str) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else printable(value)
    if isinstance(value, Mapping):
        return {printable(str(key)): _encodable(item, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item, field) for item in value]
    if isinstance(value, float):
        finite = value - value == 0
    elif hasattr(value, "dtype"):
        import numpy as np

        if value.dtype.kind not in "biuf":
            return _encodable(value.tolist(), field)
        finite = bool(np.isfinite(value).all())
        value = np.ascontiguousarray(value) if value.ndim else value[()]
    else:
        return value
    if not finite:
        raise BadRecordError(f'field "{field}" holds NaN or infinity')
    return value

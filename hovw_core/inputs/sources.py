"""Whatever the user names as input, as one lazy stream of images and record lines."""

import codecs
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from .. import limits
from ..errors import BadImageError, BadRecordError, HovwError
from ..records.jsonl import (
    READ_BUFFER_BYTES,
    Line,
    PathLike,
    input_name,
    open_binary,
    printable,
    split_lines,
)
from ..records.schema import SOURCE_STAGE, Record
from .folders import walk_folder
from .formats import HEAD_BYTES
from .images import ImageSource
from .reading import Rejoined, read_limited, reason
from .triage import PassedOver, has_image_suffix, looks_like_image

__all__ = [
    "ImageSource",
    "Item",
    "Line",
    "PassedOver",
    "apply",
    "blaming",
    "load",
    "open_inputs",
    "open_lines",
    "read_path_list",
]

Item = ImageSource | Line
Result = TypeVar("Result")

_RECORD_SUFFIXES = (".jsonl", ".ndjson")
_TAR_SUFFIXES = (".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_SOURCE_RECORD = re.compile(rb'"stage"\s*:\s*"source"')


def open_inputs(paths: Iterable[PathLike], passed_over: PassedOver | None = None) -> Iterator[Item]:
    """The images and record lines in files, folders, archives and "-", in order.

    A path that cannot be read gives an ImageSource whose `read` raises, so that the rest go on.
    """
    passed_over = passed_over or PassedOver()
    for path in (os.fspath(each) for each in paths):
        try:
            if path != "-" and path and Path(path).is_dir():
                yield from walk_folder(path, passed_over)
            elif has_image_suffix(path) and Path(path).is_file():
                yield ImageSource.from_path(path)
            else:
                yield from _open_file(path, passed_over)
        except (OSError, ValueError, BadImageError) as error:
            if path.lower().endswith(_RECORD_SUFFIXES):
                raise
            yield ImageSource(printable(path), path, problem=reason(error))


def open_lines(paths: Iterable[PathLike]) -> Iterator[Line]:
    """The lines of record files, for a stage that cannot start from an image."""
    for path in (os.fspath(each) for each in paths):
        name = input_name(path)
        fix = "this command reads records: run hovw-binarize first"
        if path != "-" and Path(path).is_dir():
            raise HovwError(f"{name} is a folder, and {fix}")
        with open_binary(path) as opened:
            head, stream = _peek(opened)
            kind = _kind(head, path)
            if kind in ("zip", "tar"):
                raise HovwError(f"{name} is an archive, and {fix}")
            if kind == "image" and looks_like_image(head):
                raise HovwError(f"{name} is an image, and {fix}")
            yield from split_lines(stream, name)


def read_path_list(path: PathLike, *, null: bool = False) -> Iterator[str]:
    """The paths in a list with one a line, or ended by NUL as `find -print0` writes them."""
    separator = b"\0" if null else b"\n"
    with open_binary(path) as stream:
        rest = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        while True:
            chunk = stream.read(1 << 16)
            *names, rest = (rest + (chunk or separator)).split(separator)
            if not null and any(b"\0" in name for name in (*names, rest)):
                raise HovwError(f"{input_name(path)}: the list holds NUL bytes; add -0")
            if len(rest) > limits.MIB:
                raise HovwError(f"{input_name(path)}: not a list of paths")
            for name in names if null else (name.removesuffix(b"\r") for name in names):
                if name.strip():
                    yield os.fsdecode(b"./-" if name == b"-" else name)
            if not chunk:
                return


def load(item: Item | Record) -> ImageSource | Record:
    """What a stage takes: the image, or the line's record."""
    return item.record() if isinstance(item, Line) else item


def apply(function: Callable[[Any], Result], item: Item) -> Result:
    """`function(load(item))`, with the record's id put into any error about it."""
    return blaming(function, item.record()) if isinstance(item, Line) else function(item)


def blaming(function: Callable[[Record], Result], record: Record) -> Result:
    try:
        return function(record)
    except (BadRecordError, BadImageError) as error:
        raise type(error)(f'id "{record["id"]}": {error}') from error
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"no field {error}" if isinstance(error, KeyError) else str(error)
        raise BadRecordError(f'id "{record["id"]}": malformed record ({cause})') from error


def _open_file(path: str, passed_over: PassedOver) -> Iterator[Item]:
    with open_binary(path) as opened:
        head, stream = _peek(opened)
        kind = _kind(head, path)
        if kind == "records":
            yield from map(_image_or_line, split_lines(stream, input_name(path)))
        elif kind != "image":
            from .archives import walk_archive

            yield from walk_archive(stream, path, kind, passed_over)
        elif path != "-" and stream.seekable():
            yield ImageSource.from_path(path)
        elif path == "-" and not looks_like_image(head) and head.isascii():
            raise HovwError(
                "<stdin>: neither an image nor JSON Lines; for a list of paths use --files-from -"
            )
        else:
            yield ImageSource(printable(path), path, data=read_limited(stream))


def _image_or_line(line: Line) -> Item:
    if _SOURCE_RECORD.search(line.text):
        try:
            record = line.record()
            if record.get("stage") == SOURCE_STAGE:
                return ImageSource.from_record(record)
        except BadRecordError as error:
            return ImageSource(line.where, problem=str(error))
    return line


def _kind(head: bytes, path: str) -> str:
    """One of "records", "zip", "tar" and "image": by content, or else by suffix."""
    name = path.lower()
    text = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if head[257:262] == b"ustar":
        return "tar"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "image" if looks_like_image(head) else "zip"
    if head.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ")):
        if name.rpartition(".")[0].endswith(_RECORD_SUFFIXES):
            raise HovwError(f"{printable(path)}: compressed records; pipe them in, as from zcat")
        return "image" if looks_like_image(head) else "tar"
    if text.startswith((b"{", b"[")) or name.endswith(_RECORD_SUFFIXES):
        return "records"
    if name.endswith(".zip"):
        return "zip"
    if name.endswith(_TAR_SUFFIXES):
        return "tar"
    return "records" if not text and not has_image_suffix(name) else "image"


def _peek(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still begins with them."""
    if stream.seekable():
        start = stream.tell()
        head = stream.read(HEAD_BYTES)
        stream.seek(start)
        return head, stream
    # One record may be all that comes for now, so do not wait for a full head after it.
    head = stream.readline(HEAD_BYTES)
    if not head.startswith(b"{"):
        head += stream.read(HEAD_BYTES - len(head))
    return head, io.BufferedReader(Rejoined(head, stream), READ_BUFFER_BYTES)

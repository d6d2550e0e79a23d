"""Streams the records of a bulk XML file, zipped or not, in constant memory."""

import gzip
import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
from functools import lru_cache
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers.expat import errors

from ..errors import HovwError
from ..inputs.triage import is_resource_fork
from ..limits import MIB
from ..records.jsonl import input_name, open_binary

MAX_RECORD_BYTES = 16 * MIB

_CHUNK_BYTES = 32 * 1024
_HTML = re.compile(rb"<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_CUT_OFF = {
    errors.codes[message]
    for message in (errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN)
}
# zipfile raises RuntimeError for a password and NotImplementedError for a compression method.
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


class OtherLayoutError(HovwError):
    """The file is XML, but of another kind."""


class Layout(NamedTuple):
    what: str
    command: str
    path: tuple[str, ...]  # from the root element to a record


APPLICATIONS = Layout(
    "trademark applications",
    "marks",
    (
        "trademark-applications-daily",
        "application-information",
        "file-segments",
        "action-keys",
        "case-file",
    ),
)
PROCEEDINGS = Layout(
    "TTAB proceedings",
    "oppositions",
    ("ttab-proceedings", "proceeding-information", "proceeding-entry"),
)


def read_bulk(path: str, layout: Layout) -> Iterator[tuple[Element, str]]:
    """Each record of a file ("-" is standard input), with the date of the file's issue."""
    name = input_name(path)
    with ExitStack() as stack:
        stream = stack.enter_context(open_binary(path))
        if not isinstance(stream, io.BufferedReader):
            stream = io.BufferedReader(stream)  # type: ignore[type-var]
        head = stream.peek(2)[:2]
        if not head and path == "-":
            return
        try:
            if head == b"PK":
                yield from _zipped(
                    stream if stream.seekable() else _spooled(stream, stack), name, layout
                )
            elif head == b"\x1f\x8b":
                yield from _records(stack.enter_context(gzip.open(stream)), name, layout)  # type: ignore[arg-type]
            else:
                yield from _records(stream, name, layout)
        except _DAMAGE as error:
            raise HovwError(
                f"{name}: the archive is cut off or damaged ({error}); download it again"
            ) from None


def text(element: Element | None, child: str) -> str:
    """The text of a direct child. The same tags recur deeper down with other meanings."""
    return "" if element is None else " ".join(element.findtext(child, "").split())


def serial_number(element: Element, child: str = "serial-number") -> str | None:
    """Nothing but zeros stands for no number."""
    number = text(element, child)
    return number if number.strip("0") else None


def iso_date(element: Element | None, child: str) -> str | None:
    return iso_day(text(element, child))


@lru_cache(maxsize=1 << 16)
def iso_day(digits: str) -> str | None:
    """From YYYYMMDD. Zeros stand for an unknown date, or an unknown part of one."""
    try:
        return date.fromisoformat(digits).isoformat()
    except ValueError:
        return None


def _spooled(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _zipped(stream: IO[bytes], name: str, layout: Layout) -> Iterator[tuple[Element, str]]:
    with zipfile.ZipFile(stream) as archive:
        members = sorted(
            member
            for member in archive.namelist()
            if member.lower().endswith(".xml") and not is_resource_fork(member.rpartition("/")[2])
        )
        if not members:
            raise HovwError(f"{name}: no XML file in the archive; images go after --images")
        for member in members:
            with archive.open(member) as opened:
                yield from _records(opened, f"{name}/{member}", layout)


def _records(stream: IO[bytes], name: str, layout: Layout) -> Iterator[tuple[Element, str]]:
    """Expat never loads an external entity or DTD, and refuses entities that expand too far."""
    chunk = stream.read(_CHUNK_BYTES)
    if not chunk.strip():
        raise HovwError(f"{name}: the file is empty; download it again")
    if _HTML.search(chunk[:1024]):
        raise HovwError(f"{name}: this is an HTML page, not {layout.what}; download the file again")
    # An element opened beforehand holds the growing tree, which saves an event for each tag.
    builder = TreeBuilder()
    document = builder.start("document", {})
    parser = XMLParser(target=builder)
    issued, pending_bytes = "", 0
    while True:
        _parse(parser, chunk, name)
        pending_bytes += len(chunk)
        if len(document):
            root = document[0]
            _require_root(root.tag, name, layout)
            issued = text(root, "transaction-date") or text(root, "creation-datetime") or issued
            for record in _take_finished(root, layout.path[1:], ended=not chunk):
                pending_bytes = 0
                yield record, issued
        if not chunk:
            return
        if pending_bytes > MAX_RECORD_BYTES:
            raise HovwError(f"{name}: a record is over the limit of {MAX_RECORD_BYTES // MIB} MiB")
        chunk = stream.read(_CHUNK_BYTES)


def _parse(parser: XMLParser, chunk: bytes, name: str) -> None:
    try:
        if chunk:
            parser.feed(chunk)
        else:
            parser.close()
    except (ParseError, LookupError, ValueError) as error:  # the last two: an unknown encoding
        if getattr(error, "code", None) in _CUT_OFF:
            raise HovwError(f"{name}: the XML is cut off ({error}); download it again") from None
        if "undefined entity" in str(error):
            raise HovwError(f"{name}: {error}; external entities are never read") from None
        raise HovwError(f"{name}: neither a zip archive nor well-formed XML ({error})") from None


def _require_root(tag: str, name: str, layout: Layout) -> None:
    if tag == layout.path[0]:
        return
    for other in (APPLICATIONS, PROCEEDINGS):
        if tag == other.path[0]:
            raise OtherLayoutError(
                f"{name}: the file holds {other.what}, not {layout.what}; "
                f"use hovw-uspto {other.command}"
            )
    raise OtherLayoutError(
        f"{name}: not {layout.what}: its root is <{tag}>, not <{layout.path[0]}>"
    )


def _take_finished(parent: Element, path: tuple[str, ...], ended: bool) -> Iterator[Element]:
    """Yield the records that are complete and drop them. Only a last child can still be open."""
    children = list(parent)
    for child in children:
        finished = ended or child is not children[-1]
        if child.tag == path[0] and path[1:]:
            yield from _take_finished(child, path[1:], finished)
        elif child.tag == path[0] and finished:
            yield child
    del parent[:-1]

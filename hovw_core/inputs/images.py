"""An image that is still to be read: a file, an archive's member or bytes in hand."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import Any

from ..errors import BadImageError, BadRecordError
from ..records.jsonl import printable
from ..records.schema import SOURCE_STAGE, VERSION, Record
from .reading import check_size, read_limited, reason
from .triage import has_image_suffix


@dataclass(frozen=True)
class ImageSource:
    """Picklable. Nothing is read until `read`, which raises BadImageError for any failure.

    `path` is the name that opens the file, and need not be valid Unicode; `id` always is.
    `fields` (such as `meta`) go into the image's record. `problem` says why an input that
    was named cannot be had, so that it is reported in its turn like any bad image.
    An `untrusted` image, such as an upload, is never run as a program, which PostScript is.
    """

    id: str
    path: str = ""
    member: str | None = None
    data: bytes | None = field(default=None, repr=False)
    fields: Record = field(default_factory=dict, repr=False)
    problem: str | None = None
    untrusted: bool = False
    _on_disk: bool = field(default=False, repr=False)

    @classmethod
    def from_path(cls, path: str | Path) -> "ImageSource":
        return cls(printable(path), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, id: str = "-") -> "ImageSource":
        return cls(id, id, data=data)

    @classmethod
    def from_record(cls, record: Record) -> "ImageSource":
        """The image that a record of the "source" stage points at."""
        source = record.get("source", {})
        path, member = source.get("path"), source.get("member")
        if not (isinstance(path, str) and path and isinstance(member, str | None)):
            raise BadRecordError('field "source" must hold the "path" of an image')
        own = ("hovw", "id", "stage", "preset", "source")
        fields = {name: value for name, value in record.items() if name not in own}
        return cls(record["id"], path, member, fields=fields)

    @property
    def where(self) -> str:
        """How messages name the image."""
        path = "<stdin>" if self.path == "-" else self.path
        name = printable(f"{path}/{self.member}" if self.member else path)
        if self.path == "-" or name in ("", self.id):
            return name or self.id
        return f'{name}: id "{self.id}"'

    @property
    def stands_for_many(self) -> bool:
        """Whether it is a folder, an archive or a pattern that could not be read."""
        one = self.member is not None or (has_image_suffix(self.path) and "*" not in self.path)
        return self.problem is not None and bool(self.path) and not one

    @property
    def on_disk(self) -> bool:
        """Whether the file can be read again, on the machine where it was named."""
        return self._on_disk or Path(self.path).is_file()

    def read(self) -> bytes:
        """The file's bytes. They are kept, so `digest` costs no second read."""
        return self._content

    @cached_property
    def digest(self) -> str:
        """128 bits of the content's SHA-256, in hexadecimal."""
        return hashlib.sha256(self.read()).hexdigest()[:32]

    def location(self) -> dict[str, Any]:
        """The record's `source` field, less the digest."""
        member = {} if self.member is None else {"member": printable(self.member)}
        return {"path": printable(self.path), **member}

    def source_record(self) -> Record:
        """The record that `from_record` turns back into this image."""
        head = {"hovw": VERSION, "id": self.id, "stage": SOURCE_STAGE}
        return {**head, **self.fields, "source": self.location()}

    def new_record(self, preset: str) -> Record:
        """The start of this image's "binarize" record."""
        source = self.location() | {"digest": self.digest}
        return self.source_record() | {"stage": "binarize", "preset": preset, "source": source}

    @property
    def held_bytes(self) -> int:
        return len(self.data or b"")

    def loaded(self) -> "ImageSource":
        """A copy that holds its bytes, for a machine that cannot see the file."""
        try:
            return replace(self, data=self.read(), _on_disk=self.on_disk)
        except BadImageError as error:
            return replace(self, problem=str(error))

    @cached_property
    def _content(self) -> bytes:
        if self.problem is not None:
            raise BadImageError(self.problem)
        if self.data is not None:
            check_size(len(self.data))
            return self.data
        path = _existing_spelling(self.path)
        if self.member is not None:
            from .members import read_member

            return read_member(Path(path), self.member)
        try:
            with FileIO(path) as stream:
                check_size(os.fstat(stream.fileno()).st_size)
                return read_limited(stream)
        except (OSError, ValueError) as error:
            raise BadImageError(reason(error)) from None


def _existing_spelling(name: str) -> str:
    """Undo `printable` for a path that came out of a record."""
    if "\\x" not in name or Path(name).exists():
        return name
    import re

    return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)

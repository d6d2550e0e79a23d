"""The images in zip and tar archives, read without unpacking."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from .. import limits
from ..errors import BadImageError
from ..records.jsonl import printable
from .formats import HEAD_BYTES
from .images import ImageSource
from .members import DAMAGE, Member, tar_members, zip_members
from .reading import check_size, read_limited, reason
from .triage import (
    PassedOver,
    has_image_suffix,
    is_resource_fork,
    is_system_folder,
    looks_like_image,
)


def walk_archive(
    stream: IO[bytes], path: str, kind: str, passed_over: PassedOver
) -> Iterator[ImageSource]:
    """A zip's images sorted by name, or a tar's in stored order, each holding its bytes."""
    members = zip_members(stream) if kind == "zip" else tar_members(stream)
    try:
        for count, member in enumerate(members, 1):
            if count > limits.MAX_ARCHIVE_MEMBERS:
                raise BadImageError(
                    f"more members than the limit of {limits.MAX_ARCHIVE_MEMBERS:,}"
                )
            if source := _image(path, member):
                yield source
            else:
                passed_over.add_file(printable(member[0]))
    except BadImageError as error:
        yield ImageSource(printable(path), path, problem=str(error))
    except DAMAGE as error:
        problem = f"the {kind} archive is damaged or cut off ({reason(error)})"
        yield ImageSource(printable(path), path, problem=problem)


def _image(path: str, member: Member) -> ImageSource | None:
    name, size, open_member = member
    *folders, file_name = PurePosixPath(name).parts or ("",)
    if is_resource_fork(file_name) or any(map(is_system_folder, folders)):
        return None
    source = partial(ImageSource, printable(name if path == "-" else f"{path}/{name}"), path, name)
    wanted = has_image_suffix(file_name)
    try:
        with open_member() as stream:
            head = stream.read(HEAD_BYTES)
            wanted = wanted or looks_like_image(head)
            if not wanted:
                return None
            check_size(size)
            return source(data=head + read_limited(stream))
    except BadImageError as error:
        return source(problem=str(error)) if wanted else None
    except DAMAGE as error:
        return source(problem=f"cannot be read from the archive ({reason(error)})")

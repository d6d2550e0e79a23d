"""Model files: named arrays in an .npz archive, with a kind and a format version. No pickle."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import HovwError

FORMAT_VERSION = 1

Arrays = dict[str, NDArray[Any]]
Loaded = TypeVar("Loaded")


def save_arrays(kind: str, arrays: Mapping[str, Any]) -> bytes:
    """The file for `arrays`. The same arrays give the same bytes."""
    members = {**arrays, "hovw_kind": kind, "hovw_version": FORMAT_VERSION}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            # A bare ZipInfo is dated 1980, not by the clock.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, np.asarray(members[name], order="C"), allow_pickle=False)
    return buffer.getvalue()


def open_arrays(data: bytes) -> tuple[str, Arrays]:
    """The kind and the arrays of any model file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("compressed member")
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        kind, version = str(arrays.pop("hovw_kind")), int(arrays.pop("hovw_version"))
    except Exception as error:  # zipfile and numpy raise a dozen types on damaged input
        raise HovwError("not a hovw model, or a damaged one; make it again with --fit") from error
    if version != FORMAT_VERSION:
        raise HovwError(f"the model has format {version}, not {FORMAT_VERSION}; upgrade hovw")
    return kind, arrays


def load_arrays(kind: str, data: bytes) -> Arrays:
    """The arrays of a model file, which must be of this kind."""
    found, arrays = open_arrays(data)
    if found != kind:
        raise HovwError(f'this is a "{found}" model, but a "{kind}" model is needed')
    return arrays


def hash_arrays(arrays: Mapping[str, Any]) -> str:
    """A short name for the arrays' contents, by which records say which model made them."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def read_model(path: str | PathLike[str], parse: Callable[[bytes], Loaded]) -> Loaded:
    """`parse` applied to a file, with the file's name in any error."""
    try:
        return parse(Path(path).read_bytes())
    except HovwError as error:
        raise HovwError(f"{path}: {error}") from error

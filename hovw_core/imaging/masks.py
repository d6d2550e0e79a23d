"""A record's layers as PNG files, to look at."""

import hashlib
import re
from pathlib import Path, PurePosixPath

from ..records.runs import decode_layer
from ..records.schema import Record
from ..runtime.atomic import write_bytes
from .display import encode_picture


def write_masks(record: Record, folder: Path) -> None:
    """Write each layer, black on white, as NAME-HASH.LAYER.png directly inside `folder`.

    An id may hold "..", slashes or anything else, so only plain characters of it are kept, and
    a hash of the whole id keeps namesakes apart.
    """
    name = _plain(PurePosixPath(record["id"]).stem)
    digest = hashlib.sha256(record["id"].encode()).hexdigest()[:12]
    for layer in record["layers"]:
        picture = encode_picture((1 - decode_layer(layer)) * 255)
        write_bytes(folder / f"{name}-{digest}.{_plain(layer['name'])}.png", picture, sync=False)


def _plain(name: str) -> str:
    return re.sub(r"\W+", "_", name)[:40]

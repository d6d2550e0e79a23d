"""The record that travels between stages: one JSON object per mark. See docs/records.md."""

import base64
from collections.abc import Mapping
from typing import Any

from ..errors import BadRecordError
from ..presets import PRESETS

Record = dict[str, Any]

VERSION = 1
STAGES = ("binarize", "shapes", "features", "words", "tree", "cluster")
# A record of this stage only points at an image, and gives it an id and metadata.
SOURCE_STAGE = "source"
HEAD_FIELDS = ("hovw", "id", "stage", "preset", "meta", "notes")

_OPTIONAL_FIELDS = {
    "meta": (dict, "an object"),
    "notes": (list, "a list"),
    "vectors": (dict, "an object"),
    "source": (dict, "an object"),
    "pages": (list, "a list"),
}


def check_record(record: Mapping[str, Any]) -> None:
    """Raise BadRecordError unless the fields that all stages share are sound.

    A mark with no picture, but `meta` or the user's own `vectors`, needs no version or stage.
    """
    no_picture = "stage" not in record and ("meta" in record or "vectors" in record)
    no_picture = no_picture and ("preset" not in record or "vectors" in record)
    version = record.get("hovw", VERSION if no_picture else None)
    if version is None:
        raise BadRecordError('not a hovw record (no field "hovw"); run hovw-binarize first')
    if type(version) not in (int, float) or version < 1:
        raise BadRecordError(f'field "hovw" must be the schema version, {VERSION}')
    if version > VERSION:
        raise BadRecordError(f"schema version {version} is newer than this release; upgrade hovw")
    if not (isinstance(record.get("id"), str) and record["id"]):
        raise BadRecordError('field "id" must be a string that is not empty')
    stage = record.get("stage")
    if stage != SOURCE_STAGE and not no_picture:
        if stage not in STAGES:
            raise BadRecordError(f'field "stage" must be one of {", ".join(STAGES)}')
        if record.get("preset") not in tuple(PRESETS):
            raise BadRecordError(f'field "preset" must be one of {", ".join(PRESETS)}')
    for name, (kind, wording) in _OPTIONAL_FIELDS.items():
        if name in record and not isinstance(record[name], kind):
            raise BadRecordError(f'field "{name}" must be {wording}')
    for page in record.get("pages", ()):
        if not isinstance(page, dict) or "pages" in page or page.get("stage") not in STAGES:
            raise BadRecordError('field "pages" must list the records of a file\'s further pages')
        check_record(page)


def require_stage(record: Mapping[str, Any], stage: str, *fields: str) -> None:
    """Raise BadRecordError unless `record` has been through `stage` and holds all of `fields`.

    A record from a later stage passes as long as it still has the fields.
    """
    found = record.get("stage")
    reached = STAGES.index(found) if found in STAGES else -1
    wanted = STAGES.index(stage)
    missing = next((name for name in fields if record.get(name) is None), None)
    if reached < wanted:
        commands = " | ".join(f"hovw-{name}" for name in STAGES[reached + 1 : wanted + 1])
        cause = (
            f'no field "{missing}"' if missing else f"the record has not been through hovw-{stage}"
        )
        raise BadRecordError(f"{cause}; run {commands} first")
    if missing and reached > wanted:
        raise BadRecordError(
            f'no field "{missing}": the record has already been through hovw-{found}; '
            f"give this command the output of hovw-{stage}"
        )
    if missing:
        raise BadRecordError(f'no field "{missing}"; run hovw-{stage} again')


def picture_of(record: Mapping[str, Any]) -> bytes | None:
    """The JPEG in a record's `thumbnail`."""
    try:
        return base64.b64decode(record.get("thumbnail") or "", validate=True) or None
    except (TypeError, ValueError):
        raise BadRecordError('"thumbnail" is not base64') from None

"""Links to an office's records. Importing this module loads no numpy."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from ..errors import OptionError

_FIELD = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class RecordUrl:
    """An address in which `{serial}`, `{id}` or another field stands for the mark's value."""

    template: str

    def __post_init__(self) -> None:
        is_address = re.match(r"https?://[^\s/?#{}]+[/?#]", self.template, re.IGNORECASE)
        rest, fields = _FIELD.subn("", self.template)
        if not (is_address and fields) or re.search(r"[{}\s]", rest):
            raise OptionError(
                "--record-url needs an address with a field in braces, such as "
                "https://office.example/marks/{serial}"
            )

    def of(self, mark_id: str, meta: Mapping[str, object]) -> str | None:
        """None for a mark that lacks one of the fields."""
        from ..metadata.tables import column_name
        from .particulars import fields_by_meaning, texts_of

        texts = texts_of(meta)
        values = {meaning: texts[field] for meaning, field in fields_by_meaning(texts).items()}
        values |= texts | {"id": mark_id}
        if not all(column_name(name) in values for name in _FIELD.findall(self.template)):
            return None
        return _FIELD.sub(lambda name: quote(values[column_name(name[1])], safe=""), self.template)

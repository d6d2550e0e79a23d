"""The known answers in a table of controls."""

import re
from collections.abc import Mapping, Sequence

from ..errors import HovwError
from ..evaluation.truth import yes_or_no
from ..uspto.oppositions import PAIR_FIELDS

_ANSWER_COLUMN = re.compile(r"answer|expect|^(is_)?similar$")


def expected_answers(rows: Sequence[Mapping[str, object]], table: str) -> list[bool]:
    """Each row's answer. Yes is the default only where nothing in the table could mean no."""
    columns = {name for row in rows for name in row}.difference(PAIR_FIELDS)
    named = ["answer"] if "answer" in columns else sorted(filter(_ANSWER_COLUMN.search, columns))
    doubtful = named[1:] if named else sorted(name for name in columns if _says_no(rows, name))
    if doubtful:
        raise HovwError(
            f'{table}: is "{doubtful[0]}" the column of answers? Name the right one "answer"'
        )
    cells = [row.get(named[0] if named else "answer", "yes") for row in rows]
    if unknown := [cell for cell in cells if yes_or_no(cell) is None]:
        raise HovwError(f'{table}: the answer "{unknown[0]}" is neither yes nor no')
    return [bool(yes_or_no(cell)) for cell in cells]


def _says_no(rows: Sequence[Mapping[str, object]], column: str) -> bool:
    return any(yes_or_no(row.get(column)) is False for row in rows)

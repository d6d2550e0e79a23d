"""The sheets of a workbook, as the text that a CSV file would hold."""

import io
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import partial
from typing import TYPE_CHECKING

from ..errors import HovwError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A zip archive (.xlsx, .ods) or a compound file (.xls).
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Cells = Iterator[tuple[int, list[str]]]


def visible_sheets(path: str, data: bytes) -> dict[str, Callable[[], Cells]]:
    """For each sheet's name, a function that goes through its numbered rows."""
    from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

    try:
        with load_workbook(io.BytesIO(data)) as book:
            return {
                name: partial(_rows, book.get_sheet_by_name(name, load_merged_cells=False))
                for name, sheet in zip(book.sheet_names, book.sheets_metadata, strict=True)
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            }
    except (CalamineError, OSError) as error:
        raise HovwError(
            f"{path}: cannot be read as a workbook ({error}); it may be cut off or have a password"
        ) from None


def _rows(sheet: "CalamineSheet") -> Cells:
    if sheet.start is not None:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [*map(_text, cells)]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)

"""A ground truth once it has been laid over a run."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .run import Run

Columns = dict[str, set[str]]

_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "same", "similar"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "different", "dissimilar", "not similar"), False
)


@dataclass
class Judgements:
    """Marks are positions in `Run.marks`; positions past its end are marks that no query hit."""

    relevant: dict[str, NDArray[np.int64]]  # sorted; for each query that is to be scored
    columns: dict[str, Columns]  # each query's values, for breakdowns
    size: int  # of the collection, as far as it is known
    own: dict[str, int]  # where a query that is in the collection stands
    own_is_given: bool  # whether a query is relevant to itself by definition
    counted: NDArray[np.bool_] | None = None  # the hits that take up a rank; None for all
    notes: list[str] = field(default_factory=list)


class Truth(Protocol):
    def judge(self, run: Run) -> Judgements: ...


def yes_or_no(cell: object) -> bool | None:
    """None for a word that is neither."""
    return _ANSWERS.get(label_key(str(cell)))


def label_key(label: str) -> str:
    """`Colour`, `COLOUR` and `colour.` are one label, typed three ways."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(". ")


class Labels:
    """Gathers a table's values, each in the spelling that it had first."""

    def __init__(self) -> None:
        self._spellings: dict[tuple[str, str], str] = {}

    def add(self, columns: Columns, cells: Iterable[tuple[str, object]]) -> None:
        for column, cell in cells:
            items = cell if isinstance(cell, list) else [cell]
            values = (unicodedata.normalize("NFKC", str(item)) for item in items)
            columns.setdefault(column, set()).update(
                self._spellings.setdefault((column, label_key(value)), value) for value in values
            )

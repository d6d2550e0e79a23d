"""A ground truth of pairs: for this query, that mark is a right answer."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..errors import HovwError
from ..metadata.names import folder_of
from ..metadata.tables import BadTableError, read_table
from .naming import match_names, own_positions
from .run import Run, note
from .truth import Columns, Judgements, Labels, yes_or_no

PAIR_COLUMNS = ("query", "relevant")
_VERDICT_COLUMNS = ("answer", "expected", "similar", "relevance")


class Pair(NamedTuple):
    query: str
    relevant: str
    columns: Mapping[str, object]

    @property
    def is_denied(self) -> bool:
        """Whether the row says that the marks are not alike, as a judge's vote or a control may."""
        return any(yes_or_no(self.columns.get(name)) is False for name in _VERDICT_COLUMNS)


@dataclass(frozen=True)
class Pairs:
    """With `all_queries`, a query of the pairs that the run lacks scores zero."""

    pairs: list[Pair]
    folder: str = ""
    all_queries: bool = True

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        return cls([Pair(query, relevant, {}) for query, relevant in pairs])

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """From a table with the columns `query` and `relevant`, or of two columns and no header."""
        pairs = []
        for line, row in read_table(path, PAIR_COLUMNS, headerless=PAIR_COLUMNS):
            if missing := [column for column in PAIR_COLUMNS if column not in row]:
                raise BadTableError(f'{path}:{line}: the pair has no "{missing[0]}"')
            answers = row["relevant"] if isinstance(row["relevant"], list) else [row["relevant"]]
            pairs += [Pair(str(row["query"]), str(answer), row) for answer in answers]
        if not pairs:
            raise BadTableError(f"{path}: the table has no pairs")
        return cls(pairs, folder_of(path))

    def reversed(self) -> Self:
        return replace(self, pairs=[Pair(b, a, columns) for a, b, columns in self.pairs])

    def both_ways(self) -> Self:
        return replace(self, pairs=self.pairs + self.reversed().pairs)

    def judge(self, run: Run) -> Judgements:
        asked = match_names({pair.query for pair in self.pairs}, run.lists, self.folder)
        if run.lists and self.pairs and not asked:
            raise HovwError(
                f'no query of the hits, such as "{next(iter(run.lists))}", is a query of the '
                f'pairs, such as "{self.pairs[0].query}"'
            )
        pairs = [pair for pair in self.pairs if self.all_queries or pair.query in asked]
        denied = [f"{pair.query} and {pair.relevant}" for pair in pairs if pair.is_denied]
        pairs = [pair for pair in pairs if not pair.is_denied]
        answers = {pair.relevant for pair in pairs}
        found = match_names(answers, run.marks, self.folder)
        unseen = sorted(answers - found.keys())
        wanted = set(found.values())
        seen = {mark: position for position, mark in enumerate(run.marks) if mark in wanted}
        positions = {name: seen[mark] for name, mark in found.items()}
        positions |= {name: position for position, name in enumerate(unseen, len(run.marks))}

        relevant: dict[str, set[int]] = {}
        columns: dict[str, Columns] = {}
        labels = Labels()
        for pair in pairs:
            query = asked.get(pair.query, pair.query)
            relevant.setdefault(query, set()).add(positions[pair.relevant])
            labels.add(columns.setdefault(query, {}), pair.columns.items())
        return Judgements(
            relevant={query: np.array(sorted(marks)) for query, marks in relevant.items()},
            columns=columns,
            size=len(run.marks) + len(unseen),
            own=own_positions(relevant, run.marks),
            own_is_given=False,
            notes=note("queries in no pair, left out", run.lists.keys() - relevant.keys())
            + note("pairs whose answer is no, left out", denied)
            + note("right answers in no hit list, counted as missed", unseen)
            + note("queries paired with themselves", {q for q, answer, _ in pairs if q == answer}),
        )

"""A ground truth of classes: marks that share a class are right answers for each other."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..errors import HovwError, OptionError
from ..metadata import names as naming
from ..metadata.tables import BadTableError, column_name, read_table
from .naming import match_names, own_positions
from .run import Run, note
from .truth import Columns, Judgements, Labels, label_key

CLASS_COLUMNS = ("class", "label", "category", "family", "group", "classes")
_NUMBER_LIST = re.compile(r"""\[[\d\s,'"]*\]|\d+(\s*,\s*\d+)+""")

Described = dict[str, tuple[str, Columns]]  # by id: the name in the truth, and the columns


def class_in_name(mark: str) -> str | None:
    """`apple` for `apple-12.png`: the name before its last hyphen, or else underscore."""
    stem = naming.without_suffix(posixpath.basename(naming.tidy(mark)))
    return stem.rpartition("-")[0] or stem.rpartition("_")[0] or None


def class_in_folder(mark: str) -> str | None:
    return posixpath.basename(posixpath.dirname(naming.tidy(mark))) or None


def class_by_pattern(pattern: str) -> Callable[[str], str | None]:
    """The class is the first group of a regular expression, searched for in the id."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise OptionError(f"{pattern!r} is no regular expression: {error}") from None
    if not expression.groups:
        raise OptionError(f"{pattern!r} needs a group in brackets around the class")
    return lambda mark: found[1] if (found := expression.search(mark)) else None


@dataclass(frozen=True)
class Classes:
    """Classes by a `rule` on the id, or from a `table` of each name's columns, `class` among them.

    Unlabelled marks, and those of a `catch_all` class, stay in the lists as `distractors` or are
    taken out of them.
    """

    rule: Callable[[str], str | None] | None = None
    table: Mapping[str, Columns] = field(default_factory=dict)
    folder: str = ""
    catch_all: Collection[str] = ()
    distractors: bool = True

    @classmethod
    def of(cls, labels: Mapping[str, object], distractors: bool = True) -> Self:
        """From each id's class; None is no class."""
        table = {
            mark: {"class": {str(label)}} for mark, label in labels.items() if label is not None
        }
        return cls(table=table, distractors=distractors)

    @classmethod
    def read(cls, path: str | os.PathLike[str], column: str | None = None) -> Self:
        """From a table. A mark has several classes by several rows, a JSON list, or `a; b`."""
        choices = [column_name(column)] if column else CLASS_COLUMNS
        table: dict[str, Columns] = {}
        labels = Labels()
        for line, row in read_table(path, naming.KEY_COLUMNS):
            name = naming.row_name(row)
            if name is None:
                raise BadTableError(f"{path}:{line}: the row has no id or file name")
            labels.add(table.setdefault(name, {}), row.items())
        if not table:
            raise BadTableError(f"{path}: the table has no rows")
        present = {heading for columns in table.values() for heading in columns}
        chosen = next((choice for choice in choices if choice in present), None)
        if chosen is None:
            raise BadTableError(
                f'{path}: no values in a column "{choices[0]}"; name one of these with '
                f"--class-column: {', '.join(sorted(present))}"
            )
        for columns in table.values():
            cells = columns.get(chosen, ())
            parts = sorted({part for cell in cells for part in _classes_in(cell)} - {""})
            columns.pop("class", None)
            labels.add(columns, [("class", parts)])
        return cls(table=table, folder=naming.folder_of(path))

    def judge(self, run: Run) -> Judgements:
        queries = self._describe(run.lists)
        labels = {query: self._labels(columns) for query, (_, columns) in queries.items()}
        if run.lists and not any(labels.values()):
            raise HovwError(f'no query has a class; the first is "{next(iter(run.lists))}"')
        described = self._describe(run.marks)
        own = own_positions(run.lists, run.marks)
        unseen = {} if run.complete else self._unseen(run, described, queries, bool(own))
        for position, name in enumerate(unseen, len(run.marks)):
            own |= dict.fromkeys(unseen[name][1], position)

        marks = [self._labels(columns) for _, columns in described.values()]
        marks += [self._labels(columns) for columns, _ in unseen.values()]
        members: dict[str, list[int]] = defaultdict(list)
        for position, classes in enumerate(marks):
            for label in classes:
                members[label].append(position)
        answers: dict[frozenset[str], NDArray[np.int64]] = {
            classes: np.unique(np.array([at for label in classes for at in members[label]], int))
            for classes in set(labels.values())
        }
        asked = frozenset().union(*answers)
        missed = [name for name, (columns, _) in unseen.items() if self._labels(columns) & asked]
        counted = None if self.distractors else np.array([bool(classes) for classes in marks])
        return Judgements(
            relevant={query: answers[classes] for query, classes in labels.items() if classes},
            columns={query: columns for query, (_, columns) in queries.items()},
            size=len(marks) if counted is None else int(counted.sum()),
            own=own,
            own_is_given=True,
            counted=counted,
            notes=note("queries without a class, left out", [q for q in labels if not labels[q]])
            + note(
                "marks with a class but no hit list, left out "
                "(give --queries if they were asked and found nothing)",
                self._silent(run, queries, described, bool(own)),
            )
            + note(
                "catch-all classes that no mark has",
                self._absent_catch_all([*queries.values(), *described.values()]),
            )
            + note(
                "class members in no hit list, counted as missed "
                "(give --collection if they were not searched)",
                missed,
            ),
        )

    def _labels(self, columns: Columns) -> frozenset[str]:
        classes = frozenset(columns.get("class", ()))
        if not self.catch_all:
            return classes
        left_out = set(map(label_key, self.catch_all))
        return frozenset(label for label in classes if label_key(label) not in left_out)

    def _absent_catch_all(self, described: list[tuple[str, Columns]]) -> list[str]:
        everything = [*self.table.values(), *(columns for _, columns in described)]
        present = {label for columns in everything for label in columns.get("class", ())}
        keys = set(map(label_key, present))
        return [label for label in self.catch_all if label_key(label) not in keys]

    def _silent(
        self, run: Run, queries: Described, marks: Described, queries_are_members: bool
    ) -> set[str]:
        """What looks like a query but has no list: a search that finds nothing leaves no line."""
        if run.queries_named:
            return set()
        peers = list(self._describe(_images_beside(run.lists, ())).values())
        if queries_are_members:
            peers += [*self.table.items(), *marks.values()]
        elsewhere = queries if queries_are_members else queries | marks
        labelled = {name for name, columns in peers if self._labels(columns)}
        return labelled.difference(name for name, _ in elsewhere.values())

    def _describe(self, ids: Iterable[str]) -> Described:
        if self.rule:
            working = Path.cwd().as_posix()
            return {
                mark: (naming.absolute(mark, working), {"class": {label}} if label else {})
                for mark, label in ((mark, self.rule(mark)) for mark in ids)
            }
        listed = {mark: name for name, mark in match_names(self.table, ids, self.folder).items()}
        return {
            mark: (listed[mark], self.table[listed[mark]]) if mark in listed else (mark, {})
            for mark in ids
        }

    def _unseen(
        self,
        run: Run,
        marks: Described,
        queries: Described,
        queries_are_members: bool,
    ) -> dict[str, tuple[Columns, list[str]]]:
        """Members of the collection that no list shows, each with the queries that it is.

        Short lists hide class members, and a class that looks smaller than it is would flatter
        every score. So whatever the table lists, or lies beside the hits on disk, counts.
        """
        seen = {name for name, _ in marks.values()}
        asked = {name: query for query, (name, _) in queries.items()}
        known = dict(self.table)
        if self.rule:
            classes = {label for _, columns in queries.values() for label in self._labels(columns)}
            neighbours = _images_beside(run.marks, classes)
            all_were_asked = seen <= asked.keys()
            all_are_whole = {len(hits) for hits, _ in run.lists.values()} <= {0, len(run.marks)}
            if not (neighbours or all_were_asked or all_are_whole):
                raise HovwError(
                    "the hit lists are cut short and the images are not at hand, so the classes' "
                    "sizes are unknown; search with -k all, or give --collection"
                )
            known = dict(self._describe(neighbours).values())
        if queries_are_members:
            known |= dict(queries.values())
        return {
            name: (columns, [asked[name]] if name in asked else [])
            for name, columns in known.items()
            if name not in seen and (queries_are_members or name not in asked)
        }


def _classes_in(cell: str) -> list[str]:
    """`a; b`, and numbers as `9, 25` or `['9', '25']`. Elsewhere a comma is part of a name."""
    if _NUMBER_LIST.fullmatch(cell):
        return re.findall(r"\d+", cell)
    return [part.strip() for part in cell.split(";")]


def _images_beside(marks: Iterable[str], classes: Collection[str]) -> list[str]:
    """The pictures in the marks' folders, and in the neighbouring folders named after classes."""
    one_in_each = {posixpath.dirname(mark): mark for mark in marks}
    folders = {Path(folder) for folder, mark in one_in_each.items() if os.path.isfile(mark)}  # noqa: PTH113 (never raises)
    for parent in {folder.parent for folder in folders if folder.name in classes}:
        folders.update(entry for entry in parent.iterdir() if entry.name in classes)
    return [
        entry.as_posix()
        for folder in sorted(folders)
        if folder.is_dir()
        for entry in folder.iterdir()
        if naming.without_suffix(entry.name) != entry.name and not entry.name.startswith(".")
    ]

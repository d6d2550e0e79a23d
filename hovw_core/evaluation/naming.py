"""Finds the ids of a run that the names in a ground truth stand for."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from ..errors import HovwError
from ..metadata import names as naming


def match_names(names: Collection[str], ids: Iterable[str], folder: str = "") -> dict[str, str]:
    """The id for each name that has one. Relative names start from `folder`, the table's.

    A name is an id, the end of its path, or either without the suffix. Failing that, an id may
    be the end of the name's own path, as when the search ran inside the images' folder.
    """
    working = Path.cwd().as_posix()
    folder = folder or working
    exact = {naming.table_name(name, folder): name for name in names}
    folded = {spelling.casefold(): name for spelling, name in exact.items()}
    stems = {_stem(name) for name in exact}
    claims: dict[str, list[str]] = defaultdict(list)
    unclaimed = {}
    for mark in ids:
        if mark in exact and "/" in mark:  # the usual case in a large collection, and quick
            claims[exact[mark]].append(mark)
            continue
        if _stem(mark) not in stems:
            continue
        for spelling in naming.spellings(mark, working):
            if name := exact.get(spelling) or folded.get(spelling.casefold()):
                claims[name].append(mark)
                break
        else:
            unclaimed[naming.tidy(mark)] = mark
    matched = {name: _choose(name, marks, folder, working) for name, marks in claims.items()}

    claimants: dict[str, list[str]] = defaultdict(list)
    for name in names if unclaimed else ():
        endings = [] if name in matched else naming.spellings(name, folder)
        if ending := next((ending for ending in endings if ending in unclaimed), None):
            claimants[unclaimed[ending]].append(name)
    return matched | {found[0]: mark for mark, found in claimants.items() if len(found) == 1}


def own_positions(queries: Iterable[str], marks: list[str]) -> dict[str, int]:
    """Where each query that is itself among the marks stands in them."""
    working = Path.cwd().as_posix()
    queries = list(queries)
    stems = {_stem(query) for query in queries}
    positions = {mark: position for position, mark in enumerate(marks) if _stem(mark) in stems}
    by_path = {naming.absolute(mark, working): position for mark, position in positions.items()}
    found = {}
    for query in queries:
        # A register keyed by serial number knows the query images/123.jpg as 123.
        serial = naming.without_suffix(posixpath.basename(query))
        options = (
            positions.get(query),
            by_path.get(naming.absolute(query, working)),
            positions.get(serial),
        )
        position = next((option for option in options if option is not None), None)
        if position is not None:
            found[query] = position
    return found


def _stem(name: str) -> str:
    return naming.without_suffix(naming.tidy(name).rpartition("/")[2]).casefold()


def _choose(name: str, marks: list[str], folder: str, working: str) -> str:
    for closest in (
        marks,
        [mark for mark in marks if mark == name],
        [mark for mark in marks if naming.absolute(mark, working) == naming.absolute(name, folder)],
    ):
        if len(closest) == 1:
            return closest[0]
    raise HovwError(
        f'"{name}" in the ground truth could be {marks[0]} or {marks[1]}; give more of its path'
    )

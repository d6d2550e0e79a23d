"""The votes file: one SQLite database with the pairs, their pictures, the judges and the votes."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

from ..errors import HovwError, OptionError

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"hovJ")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE study (question TEXT NOT NULL, seed INTEGER NOT NULL);
CREATE TABLE pictures (mark TEXT PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE pairs (
    pair INTEGER PRIMARY KEY, fields BLOB NOT NULL, candidate INTEGER NOT NULL, expected INTEGER
);
CREATE TABLE judges (judge INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE turns (
    judge INTEGER, position INTEGER, pair INTEGER NOT NULL, similar INTEGER, voted_at TEXT,
    PRIMARY KEY (judge, position)
) WITHOUT ROWID;
"""


class StudyPair(NamedTuple):
    """`fields` has `query` and `relevant`. A control has an `expected` answer; it is also a
    `candidate` for the ground truths only if it was among the pairs as well."""

    fields: dict[str, Any]
    candidate: bool = True
    expected: bool | None = None


class Judge(NamedTuple):
    number: int
    name: str
    done: int
    total: int


class OutOfTurnError(HovwError):
    """The page that sent this is behind: the judge has moved on in another window."""


class Votes:
    """Threads may share one. A judge's turns are numbered from 0 and answered in order."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.path.stat()
        self._lock = threading.RLock()
        with self._explained():
            uri = f"{self.path.resolve().as_uri()}?mode=rw"
            self._database = sqlite3.connect(uri, 30, uri=True, check_same_thread=False)
            self._database.execute("PRAGMA synchronous = EXTRA")
        if self._rows("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise HovwError(f"{path}: not a votes file; make one with hovw-judge init")
        if (version := self._rows("PRAGMA user_version")[0][0]) != FORMAT:
            raise HovwError(f"{path}: format {version} is newer than this release; upgrade hovw")
        self.question: str = self._rows("SELECT question FROM study")[0][0]

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        pairs: Iterable[StudyPair],
        pictures: Iterable[tuple[str, bytes]],
        judges: Sequence[str],
        question: str,
        seed: int = 0,
    ) -> Self:
        """The file appears whole or not at all, and replaces none. `pictures` is read first."""
        path = Path(path)
        if path.exists():
            raise HovwError(f"{path} exists and may hold votes; remove it or choose another name")
        _check_names(judges)
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            database = sqlite3.connect(draft)
            database.executescript(f"PRAGMA journal_mode = MEMORY; {_SCHEMA}")
            with database:
                database.execute("INSERT INTO study VALUES (?, ?)", (question, seed))
                database.executemany("INSERT INTO pictures VALUES (?, ?)", pictures)
                database.executemany(
                    "INSERT INTO pairs VALUES (NULL, ?, ?, ?)",
                    ((orjson.dumps(fields), *flags) for fields, *flags in pairs),
                )
                _add_judges(database, judges)
            database.close()
            draft.replace(path)
        except sqlite3.Error as error:
            raise HovwError(f"{path}: {error}") from None
        finally:
            draft.unlink(missing_ok=True)
        return cls(path)

    def add_judges(self, names: Sequence[str]) -> None:
        _check_names([*(judge.name for judge in self.judges()), *names])
        with self._transaction():
            _add_judges(self._database, names)

    def judges(self) -> list[Judge]:
        rows = self._rows(
            "SELECT judge, name, count(similar), count(*) FROM judges JOIN turns USING (judge) "
            "GROUP BY judge"
        )
        return [Judge(*row) for row in rows]

    def pairs(self) -> dict[int, StudyPair]:
        return {
            pair: StudyPair(
                orjson.loads(fields), bool(candidate), None if expected is None else bool(expected)
            )
            for pair, fields, candidate, expected in self._rows("SELECT * FROM pairs")
        }

    def answers(self) -> dict[str, dict[int, bool]]:
        """Each judge's answer to each pair that they have judged."""
        answers: dict[str, dict[int, bool]] = {}
        for name, pair, similar in self._rows(
            "SELECT name, pair, similar FROM judges JOIN turns USING (judge) ORDER BY judge"
        ):
            answers.setdefault(name, {}).update({} if similar is None else {pair: bool(similar)})
        return answers

    def turn(self, judge: int, position: int) -> tuple[dict[str, Any], bool | None] | None:
        """The pair's fields and the judge's answer, if there is such a turn."""
        for fields, similar in self._rows(
            "SELECT fields, similar FROM turns JOIN pairs USING (pair) "
            "WHERE judge = ? AND position = ?",
            judge,
            position,
        ):
            return orjson.loads(fields), None if similar is None else bool(similar)
        return None

    def fingerprint(self) -> str:
        """Tells this study from any other, even a copy. Votes and added judges do not change it."""
        digest = hashlib.sha256(os.fsencode(self.path.resolve()))
        with self._explained():
            for table in ("study", "pairs", "pictures"):
                for row in self._database.execute(f"SELECT * FROM {table} ORDER BY rowid"):
                    for cell in row:
                        digest.update(cell if isinstance(cell, bytes) else f"{cell}\0".encode())
        return digest.hexdigest()

    def picture(self, mark: str) -> bytes:
        return bytes(self._rows("SELECT jpeg FROM pictures WHERE mark = ?", mark)[0][0])

    def vote(self, judge: int, position: int, similar: bool) -> None:
        """On disk when this returns. Sending the last vote again does no harm."""
        with self._transaction():
            done, turn = self._done(judge), self.turn(judge, position)
            if turn is None or not (position == done or (position + 1, turn[1]) == (done, similar)):
                raise OutOfTurnError("that pair was no longer the current one")
            self._set(judge, position, similar)

    def undo(self, judge: int, position: int) -> None:
        """Withdraw the judge's last vote, which must be the one at `position`."""
        with self._transaction():
            if self._done(judge) - position not in (0, 1):
                raise OutOfTurnError("that answer was no longer the last one")
            self._set(judge, position, None)

    def close(self) -> None:
        self._database.close()

    def _done(self, judge: int) -> int:
        return int(self._rows("SELECT count(similar) FROM turns WHERE judge = ?", judge)[0][0])

    def _set(self, judge: int, position: int, similar: bool | None) -> None:
        self._database.execute(
            "UPDATE turns SET similar = ?, voted_at = datetime() WHERE judge = ? AND position = ?",
            (similar, judge, position),
        )

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise HovwError(f"{self.path}: cannot use the votes file: {error}") from None


def _check_names(names: Sequence[str]) -> None:
    if not names or not all(name.strip() and name.isprintable() for name in names):
        raise OptionError("each judge needs a name")
    if len({name.casefold() for name in names}) < len(names):
        raise OptionError("two judges have the same name")


def _add_judges(database: sqlite3.Connection, names: Iterable[str]) -> None:
    (seed,) = database.execute("SELECT seed FROM study").fetchone()
    pairs = [pair for (pair,) in database.execute("SELECT pair FROM pairs")]
    for name in names:
        judge = database.execute("INSERT INTO judges VALUES (NULL, ?)", (name,)).lastrowid
        lots = {pair: hashlib.sha256(f"{seed} {name} {pair}".encode()).digest() for pair in pairs}
        database.executemany(
            "INSERT INTO turns VALUES (?, ?, ?, NULL, NULL)",
            ((judge, *turn) for turn in enumerate(sorted(pairs, key=lots.__getitem__))),
        )

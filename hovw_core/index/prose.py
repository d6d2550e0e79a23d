"""Long text, such as a mark's goods, in SQLite's full-text index.

A word is whatever stands between two spaces, and is indexed in hexadecimal so that SQLite does not
cut it further. Any part of a text is then a phrase: the end of a word, whole words, and the start
of one. The list of a field's words says which words those can be.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from .selection import Keys

Texts = Mapping[tuple[int, int], Sequence[str]]  # folded, by field and key

DROP = ("DROP TABLE IF EXISTS prose", "DROP TABLE IF EXISTS prose_words")

_CREATE = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS prose "
    "USING fts5(words, content='', columnsize=0, tokenize=ascii)",
    "CREATE TABLE IF NOT EXISTS prose_words (field INTEGER, word TEXT, PRIMARY KEY (field, word)) "
    "WITHOUT ROWID",
)
_KEY_BITS = 40  # of a row's number; the field is above them
_MOST_PHRASES = 5000
_LONGEST_WORD = 32768  # digits; SQLite ignores the rest, as of Chinese goods without a space


def change(connection: sqlite3.Connection, removed: Texts, added: Texts) -> None:
    """`removed` must be just as it was added. Its words stay on the list, where they do no harm."""
    if not (removed or added):
        return
    for statement in _CREATE:
        connection.execute(statement)
    execute = connection.executemany
    execute("INSERT INTO prose (prose, rowid, words) VALUES ('delete', ?, ?)", _rows(removed))
    execute("INSERT INTO prose (rowid, words) VALUES (?, ?)", _rows(added))
    words: dict[int, set[str]] = {}
    for (field, _), texts in added.items():
        words.setdefault(field, set()).update(*map(str.split, texts))
    for field, own in words.items():
        execute(f"INSERT OR IGNORE INTO prose_words VALUES ({field}, ?)", zip(sorted(own)))


def containing(connection: sqlite3.Connection, field: int, text: str) -> Keys | None:
    """The marks that have `text`, which starts and ends with no space. None if the texts must be
    read: it has several words and its ends fit too many, or it fits a word that is too long."""

    def words(clause: str, part: str) -> list[str]:
        query = f"SELECT hex(word) FROM prose_words WHERE field = {field} AND {clause}"
        return [word for (word,) in connection.execute(query, (part,))]

    first, *rest = text.split()
    if rest:
        *middle, last = rest
        ending = f"substr(CAST(word AS BLOB), -{len(first.encode())}) = CAST(?1 AS BLOB)"
        starts = words(f"instr(word, ?1) AND {ending}", first)
        ends = words("word BETWEEN ?1 AND ?1 || char(0x10ffff)", last)
        if len(starts) * len(ends) > _MOST_PHRASES:
            return None
        between = _in_hex(" ".join(middle))
        phrases = [f'"{start} {between} {end}"' for start in starts for end in ends]
    else:
        phrases = words("instr(word, ?)", first)
    if any(len(phrase) >= _LONGEST_WORD for phrase in phrases):
        return None
    low = field << _KEY_BITS
    query = (
        f"SELECT group_concat(rowid - {low}) FROM prose "
        f"WHERE prose MATCH ? AND rowid BETWEEN {low} AND {low + (1 << _KEY_BITS) - 1}"
    )
    found = (connection.execute(query, (phrase,)).fetchone()[0] for phrase in phrases)
    return np.fromstring(",".join(filter(None, found)), np.int64, sep=",")


def _rows(texts: Texts) -> Iterable[tuple[int, str]]:
    """In order, which SQLite needs to write them at once. No phrase runs over an "x"."""
    for field, key in sorted(texts):
        yield field << _KEY_BITS | key, " x ".join(map(_in_hex, texts[field, key]))


def _in_hex(text: str) -> str:
    return text.encode().hex(",").replace(",20,", " ").replace(",", "")

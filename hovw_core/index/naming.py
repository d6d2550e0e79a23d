"""The keys of the marks that a user names."""

import re
import sqlite3
import unicodedata


def key_of(connection: sqlite3.Connection, mark_id: str) -> int | None:
    """An id may be typed with its accents composed, and stored as macOS spells them."""
    row = connection.execute("SELECT key FROM marks WHERE id = ?", (mark_id,)).fetchone()
    if row or mark_id.isascii():
        return row[0] if row else None
    apart = unicodedata.normalize("NFD", mark_id)
    pattern = re.sub(r".?[^\x00-\x7f]+|[\[*?]", "*", apart)
    rows = connection.execute("SELECT key, id FROM marks WHERE id GLOB ?", (pattern,))
    same = [key for key, found in rows if unicodedata.normalize("NFD", found) == apart]
    return min(same, default=None)


def keys_by_file_name(connection: sqlite3.Connection, name: str, limit: int) -> list[int]:
    """Of the ids that end in this name, with or without a suffix, in any letter case."""
    rows = connection.execute(
        "SELECT key FROM marks WHERE '/' || id LIKE ?1 ESCAPE '!' "
        "OR '/' || id LIKE ?1 || '.%' ESCAPE '!' ORDER BY id LIMIT ?2",
        ("%/" + re.sub("[%_!]", r"!\g<0>", name), limit),
    )
    return [key for (key,) in rows]

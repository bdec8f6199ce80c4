"""What is said of documents from outside: link ranks, anchor texts and offline marks.

The catalog keeps them by id, so that they outlast a document's replacement and its segment's merge
or repair. Overlays are made from them.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from xxhash import xxh3_64_intdigest

from findling.errors import DamagedIndexError
from findling.storage.catalog import Catalog
from findling.storage.lexicon import Lexicon
from findling.storage.segment import RANK_UNIT
from findling.storage.store import compress, decompress

_MOST_ANCHOR_BYTES = 1 << 30  # For one document, as for its text.
_IDS_A_QUERY = 10_000

Note = tuple[int, int, bytes, bool]
"""A document's number, its rank in millionths, its anchor texts as lines, and if it is offline."""


def key_of(id: bytes) -> int:
    """What stands for an id in the catalog: its 64-bit hash, signed as SQLite's integers are."""
    return (xxh3_64_intdigest(id) ^ 1 << 63) - (1 << 63)


def forget(db: sqlite3.Connection, ids: Iterable[bytes]) -> None:
    if _has_any(db):
        db.executemany("DELETE FROM annotations WHERE key = ?", zip(map(key_of, ids)))


def set_offline(db: sqlite3.Connection, id: bytes, offline: bool) -> bool:
    """Returns whether that changed anything."""
    mark = """INSERT INTO annotations (key, offline) VALUES (?, 1)
        ON CONFLICT DO UPDATE SET offline = 1 WHERE NOT offline"""
    unmark = "UPDATE annotations SET offline = 0 WHERE key = ? AND offline"
    return db.execute(mark if offline else unmark, (key_of(id),)).rowcount > 0


def set_links(db: sqlite3.Connection, pages: Iterable[tuple[bytes, float, bytes]]) -> None:
    db.execute("DELETE FROM annotations WHERE NOT offline")
    db.execute("UPDATE annotations SET rank = 0, anchors = x''")
    db.executemany(
        """INSERT INTO annotations (key, rank, anchors) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET rank = excluded.rank, anchors = excluded.anchors""",
        (
            (key_of(id), round(rank / RANK_UNIT), lines and compress(lines))
            for id, rank, lines in pages
        ),
    )


def notes(catalog: Catalog, db: sqlite3.Connection, ids: Lexicon) -> Iterator[Note]:
    """The annotations of a segment's documents, in their order."""
    query = """SELECT listed.key, rank, anchors, offline FROM json_each(?) AS listed
        CROSS JOIN annotations ON annotations.key = listed.value"""
    for first in range(0, len(ids) if _has_any(db) else 0, _IDS_A_QUERY):
        keys = [key_of(ids[doc]) for doc in range(first, min(first + _IDS_A_QUERY, len(ids)))]
        for place, *row in db.execute(query, (str(keys),)):
            yield first + place, *_read(catalog.path, *row)


def verify(catalog: Catalog, db: sqlite3.Connection) -> None:
    for row in db.execute("SELECT rank, anchors, offline FROM annotations"):
        _read(catalog.path, *row)


def _read(path: Path, rank: object, anchors: object, offline: object) -> tuple[int, bytes, bool]:
    if not (isinstance(rank, int) and 0 <= rank < 2**52 and isinstance(anchors, bytes)):
        raise DamagedIndexError(path, "its link data is malformed")
    return rank, anchors and decompress(anchors, _MOST_ANCHOR_BYTES, path), bool(offline)


def _has_any(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM annotations LIMIT 1").fetchall())

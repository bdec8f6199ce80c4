"""What is said of documents from outside: link ranks, anchor texts and offline marks.

The catalog keeps them by id, so that they outlast a document's replacement and its segment's merge
or repair. Overlays are made from them. Anchor texts lie in blocks, in the order in which they were
given, which is much the order of their documents.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from xxhash import xxh3_64_intdigest

from findling.batching import batches
from findling.errors import DamagedIndexError
from findling.storage import blobs, bulk
from findling.storage.lexicon import Lexicon
from findling.storage.segment import RANK_UNIT

BLOCK_BYTES = 1 << 17
"""Of anchor texts, before compression. Finding one document's takes its whole block."""

_ROW_BYTES = 64  # Counted for each document, so that a block's rows are bounded too.
_IDS_A_QUERY = 10_000

Note = tuple[int, int, bytes, bool]
"""A document's number, its rank in millionths, its anchor texts as lines, and if it is offline."""


def key_of(id: bytes) -> int:
    """What stands for an id in the catalog: its 64-bit hash, signed as SQLite's integers are."""
    return (xxh3_64_intdigest(id) ^ 1 << 63) - (1 << 63)


def set_links(db: sqlite3.Connection, pages: Iterable[tuple[bytes, float, bytes]]) -> None:
    db.execute("DELETE FROM anchors")
    db.execute("DELETE FROM annotations WHERE NOT offline")
    db.execute("UPDATE annotations SET rank = 0, block = 0, place = 0")
    runs = batches(pages, lambda page: _ROW_BYTES + len(page[2]), BLOCK_BYTES)
    for block, run in enumerate(runs, 1):
        texts = blobs.pack([lines for _, _, lines in run])
        db.execute("INSERT INTO anchors VALUES (?, ?)", (block, texts))
        bulk.run(
            db,
            """INSERT INTO annotations (key, rank, block, place) {} ON CONFLICT DO UPDATE
               SET rank = excluded.rank, block = excluded.block, place = excluded.place""",
            (
                (key_of(id), round(rank / RANK_UNIT), block if lines else 0, place)
                for place, (id, rank, lines) in enumerate(run)
            ),
        )


def set_offline(db: sqlite3.Connection, id: bytes, offline: bool) -> bool:
    """Returns whether that changed anything."""
    mark = """INSERT INTO annotations (key, offline) VALUES (?, 1)
        ON CONFLICT DO UPDATE SET offline = 1 WHERE NOT offline"""
    unmark = "UPDATE annotations SET offline = 0 WHERE key = ? AND offline"
    return db.execute(mark if offline else unmark, (key_of(id),)).rowcount > 0


def forget(db: sqlite3.Connection, path: Path, ids: Iterable[bytes]) -> None:
    if not _has_any(db):
        return
    gone: dict[int, set[int]] = defaultdict(set)
    delete = "DELETE FROM annotations WHERE key IN ({}) RETURNING block, place"
    for block, place in bulk.run(db, delete, zip(map(key_of, ids))):
        gone[block].add(place)
    for block in gone.keys() - {0}:
        texts = enumerate(_block(db, path, block))
        kept = blobs.pack([b"" if place in gone[block] else lines for place, lines in texts])
        db.execute("UPDATE anchors SET texts = ? WHERE block = ?", (kept, block))


def notes(db: sqlite3.Connection, path: Path, ids: Lexicon) -> Iterator[Note]:
    """The annotations of a segment's documents, in their order."""
    return _read(db, path, _rows_of(db, ids) if _has_any(db) else ())


def verify(db: sqlite3.Connection, path: Path) -> None:
    rows = db.execute("SELECT key, rank, block, place, offline FROM annotations ORDER BY block")
    for _ in _read(db, path, rows):
        pass


def _rows_of(db: sqlite3.Connection, ids: Lexicon) -> Iterator[tuple[int, ...]]:
    query = """SELECT ? + listed.key, rank, block, place, offline FROM json_each(?) AS listed
        CROSS JOIN annotations ON annotations.key = listed.value"""
    for first in range(0, len(ids), _IDS_A_QUERY):
        keys = [key_of(ids[doc]) for doc in range(first, min(first + _IDS_A_QUERY, len(ids)))]
        yield from db.execute(query, (first, str(keys))).fetchall()


def _read(db: sqlite3.Connection, path: Path, rows: Iterable[tuple[int, ...]]) -> Iterator[Note]:
    """SQLite keeps no checksums, and a column may hold a value of any type."""
    texts = lru_cache(maxsize=64)(lambda block: _block(db, path, block))
    for doc, rank, block, place, offline in rows:
        if not (
            type(rank) is type(block) is type(place) is int
            and 0 <= rank < 2**52
            and (not block or 0 <= place < len(texts(block)))
        ):
            raise DamagedIndexError(path, "its link data is malformed")
        yield doc, rank, texts(block)[place] if block else b"", bool(offline)


def _block(db: sqlite3.Connection, path: Path, block: int) -> list[bytes]:
    (blob,) = db.execute("SELECT (SELECT texts FROM anchors WHERE block = ?)", (block,)).fetchone()
    return blobs.unpack(blob, path)


def _has_any(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM annotations LIMIT 1").fetchall())

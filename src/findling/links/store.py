"""The stored link graph: a log of compressed blocks, each with the links of many pages.

A page is known by its *key*, a 64-bit hash of its id, so a link can be stored before its target has
been seen. Pages that were read together share most of their menus and anchor texts, and a block
holds those once. `link_pages` names the block that has a page's present links. A block that still
holds earlier ones is *stale*, until `compact` writes it again.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from findling.batching import batches
from findling.decoding import encode_string
from findling.errors import DamagedIndexError
from findling.storage import blobs, bulk
from findling.storage.annotations import key_of

BLOCK_BYTES = 1 << 20
"""Before compression. Finding one page's links takes its whole block."""
MAX_SMALL_BLOCKS = 32

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS link_pages (
        key INTEGER PRIMARY KEY, digest INTEGER NOT NULL, block INTEGER NOT NULL)""",
    # Apart from the columns, so that marking a block does not write it again.
    """CREATE TABLE IF NOT EXISTS link_blocks (
        number INTEGER PRIMARY KEY, size INTEGER, links INTEGER, stale INTEGER)""",
    """CREATE TABLE IF NOT EXISTS link_columns (
        block INTEGER PRIMARY KEY, id BLOB, targets BLOB, anchors BLOB)""",
    "CREATE TABLE IF NOT EXISTS link_aliases (key INTEGER PRIMARY KEY, target INTEGER NOT NULL)",
    # `version` rises with every change. The engine holds the ranks of version `ranked`.
    # It begins anywhere, so that a rebuilt catalog does not repeat the versions of the lost one.
    "CREATE TABLE IF NOT EXISTS link_state (version INTEGER, ranked INTEGER, damping REAL)",
    "INSERT INTO link_state SELECT random() >> 8, NULL, NULL"
    " WHERE NOT EXISTS (SELECT 1 FROM link_state)",
    "UPDATE link_state SET ranked = version WHERE ranked IS NULL",
)


class Outlinks(NamedTuple):
    """A page's links. The fields are also the columns of a block."""

    id: bytes
    targets: bytes
    """The key of each link's target, as a u64."""
    anchors: bytes
    """The text of each link, and a line feed after it."""


def create_tables(db: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        db.execute(statement)


def record(db: sqlite3.Connection, pages: Iterable[Outlinks]) -> None:
    """Store these pages in place of their earlier links. Only a stored page can be linked to."""
    latest = {key_of(page.id): page for page in pages}
    _unalias(db, latest)
    known = dict(_look_up(db, "digest", latest))
    changed = {key: page for key, page in latest.items() if known.get(key) != _digest(page)}
    _remove(db, [key for key in known if key in changed])
    if changed:
        _append(db, list(changed.values()))
        _advance(db)


def alias(db: sqlite3.Connection, pairs: Iterable[tuple[str, str]]) -> None:
    """Count links to the first id of each pair as links to the second, as after a redirect."""
    keys = [_keys(pair) for pair in pairs if pair[0] != pair[1]]
    _remove(db, [key for key, _ in keys])
    _change(
        db,
        """INSERT INTO link_aliases {} ON CONFLICT (key) DO UPDATE
           SET target = excluded.target WHERE target != excluded.target""",
        keys,
    )


def forget(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    """Take pages out of the graph. Links to them count again if they come back."""
    _remove(db, _keys(ids))


def unalias(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    _unalias(db, _keys(ids))


def has_links(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM link_blocks WHERE links LIMIT 1").fetchall())


def scan(db: sqlite3.Connection, *columns: str) -> Iterator[tuple[bytes, ...]]:
    """These columns of every page, always in the same order within one transaction."""
    for block, stale in db.execute("SELECT number, stale FROM link_blocks ORDER BY 1").fetchall():
        yield from _present(db, block, columns) if stale else _read(db, block, columns)


def fetch(
    db: sqlite3.Connection, keys: Collection[int], *columns: str
) -> Iterator[tuple[bytes, ...]]:
    """The id and these columns of the pages with these keys, in any order."""
    wanted: dict[int, set[int]] = defaultdict(set)
    for key, block in _look_up(db, "block", keys):
        wanted[block].add(key)
    for block, chosen in wanted.items():
        yield from (row for row in _read(db, block, ("id", *columns)) if key_of(row[0]) in chosen)


def untidy_blocks(db: sqlite3.Connection) -> list[int]:
    """The stale blocks, and the small ones once they have piled up."""
    blocks = db.execute("SELECT number, size, stale FROM link_blocks ORDER BY 1").fetchall()
    small = {number for number, size, _ in blocks if size < BLOCK_BYTES / 4}
    piled = small if len(small) > MAX_SMALL_BLOCKS else set()
    return [number for number, _, stale in blocks if stale or number in piled]


def compact(db: sqlite3.Connection, blocks: Iterable[int]) -> None:
    """Write these blocks again, so that nothing is left of the pages that have gone from them."""
    pages: list[Outlinks] = []
    for block in blocks:
        if db.execute("DELETE FROM link_blocks WHERE number = ?", (block,)).rowcount:
            pages += map(Outlinks._make, _present(db, block, Outlinks._fields))
            db.execute("DELETE FROM link_columns WHERE block = ?", (block,))
    _append(db, pages)


def damaged_blocks(db: sqlite3.Connection) -> list[int]:
    damaged = []
    for (block,) in db.execute("SELECT number FROM link_blocks").fetchall():
        try:
            _read(db, block, Outlinks._fields)
        except DamagedIndexError:
            damaged.append(block)
    return damaged


def discard_blocks(db: sqlite3.Connection, blocks: Sequence[int]) -> None:
    """Their pages leave the graph, until they are recorded again."""
    for rows in "link_blocks WHERE number", "link_columns WHERE block", "link_pages WHERE block":
        _change(db, f"DELETE FROM {rows} IN ({{}})", zip(blocks))


def _append(db: sqlite3.Connection, pages: Sequence[Outlinks]) -> None:
    for run in batches(pages, _size, BLOCK_BYTES):
        _write(db, run)


def _write(db: sqlite3.Connection, pages: Sequence[Outlinks]) -> None:
    size = sum(map(_size, pages))
    links = sum(len(page.targets) for page in pages) // 8
    block = db.execute("INSERT INTO link_blocks VALUES (NULL, ?, ?, 0)", (size, links)).lastrowid
    columns = map(blobs.pack, zip(*pages, strict=True))
    db.execute("INSERT INTO link_columns VALUES (?, ?, ?, ?)", (block, *columns))
    rows = sorted((key_of(page.id), _digest(page), block) for page in pages)
    bulk.run(db, "REPLACE INTO link_pages {}", rows)


def _read(
    db: sqlite3.Connection, block: int, columns: Sequence[str]
) -> Iterator[tuple[bytes, ...]]:
    query = f"SELECT {', '.join(columns)} FROM link_columns WHERE block = ?"
    row = db.execute(query, (block,)).fetchone() or [None]
    return zip(*map(blobs.unpack, row), strict=True)


def _present(
    db: sqlite3.Connection, block: int, columns: Sequence[str]
) -> Iterator[tuple[bytes, ...]]:
    """Those rows of a block that have been neither replaced nor forgotten."""
    keys = [key_of(id) for (id,) in _read(db, block, ["id"])]
    places = dict(_look_up(db, "block", keys))
    return compress(_read(db, block, columns), [places.get(key) == block for key in keys])


def _size(page: Outlinks) -> int:
    return len(page.id) + len(page.targets) + len(page.anchors)


def _keys(ids: Iterable[str]) -> list[int]:
    return [key_of(encode_string(id)) for id in ids]


def _digest(page: Outlinks) -> int:
    return xxh3_64_intdigest(page.anchors, xxh3_64_intdigest(page.targets)) >> 1


def _look_up(db: sqlite3.Connection, column: str, keys: Iterable[int]) -> Iterator[tuple[int, int]]:
    query = f"SELECT value, {column} FROM json_each(?) JOIN link_pages ON link_pages.key = value"
    return db.execute(query, (str(list(keys)),))


def _remove(db: sqlite3.Connection, keys: Sequence[int]) -> None:
    if keys and (places := dict(_look_up(db, "block", keys))):
        db.executemany("UPDATE link_blocks SET stale = 1 WHERE number = ?", zip({*places.values()}))
        _change(db, "DELETE FROM link_pages WHERE key IN ({})", zip(places))


def _unalias(db: sqlite3.Connection, keys: Iterable[int]) -> None:
    _change(db, "DELETE FROM link_aliases WHERE key IN ({})", zip(keys))


def _change(db: sqlite3.Connection, statement: str, rows: Iterable[Sequence[int]]) -> None:
    before = db.total_changes
    bulk.run(db, statement, rows)
    if db.total_changes > before:
        _advance(db)


def _advance(db: sqlite3.Connection) -> None:
    db.execute("UPDATE link_state SET version = version + 1")

"""The stored link graph: one catalog row for each page, holding all its outgoing links.

A page is known by its *key*, a 64-bit hash of its id, so a link can be stored before its target has
been seen. Keys do not compress, so a row names its targets by *serials*, which are given out in the
order in which keys are first linked to and never change.
"""

import json
import sqlite3
import zlib
from array import array
from collections.abc import Iterable
from itertools import chain
from operator import sub
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from findling.decoding import encode_string

MAX_ANCHOR_CHARACTERS = 300

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS link_pages (
        key INTEGER PRIMARY KEY, id BLOB NOT NULL, targets BLOB NOT NULL, anchors BLOB NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS link_serials (
        serial INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE)""",
    "CREATE TABLE IF NOT EXISTS link_aliases (key INTEGER PRIMARY KEY, target INTEGER NOT NULL)",
    # `version` rises with every change. The engine holds the ranks of version `ranked`.
    "CREATE TABLE IF NOT EXISTS link_state (version INTEGER, ranked INTEGER, damping REAL)",
    "INSERT INTO link_state SELECT 0, 0, NULL WHERE NOT EXISTS (SELECT 1 FROM link_state)",
)


class Outlinks(NamedTuple):
    """A page's links. Workers pack them, which leaves the committer little to do."""

    key: int
    id: bytes
    targets: "array[int]"
    """The key of each link's target."""
    anchors: bytes
    """The text of each link, one a line, compressed."""


def create_tables(db: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        db.execute(statement)


def key_of(id: str) -> int:
    return xxh3_64_intdigest(encode_string(id)) - 2**63  # SQLite's integers are signed.


def pack(id: str, links: Iterable[tuple[str, str]]) -> Outlinks:
    """Make the row of a page from its links, each a target's id and an anchor text."""
    distinct = [link for link in dict.fromkeys(links) if link[0] != id]
    targets = array("q", [key_of(target) for target, _ in distinct])
    lines = "\n".join([text[:MAX_ANCHOR_CHARACTERS].replace("\n", " ") for _, text in distinct])
    anchors = zlib.compress(encode_string(lines)) if distinct else b""
    return Outlinks(key_of(id), encode_string(id), targets, anchors)


def unpack_anchors(anchors: bytes) -> list[bytes]:
    return zlib.decompress(anchors).split(b"\n") if anchors else []


def unpack_targets(targets: bytes) -> bytes:
    """Each serial less the one before it, as int32. In a menu, that is mostly 1."""
    return zlib.decompress(targets) if targets else b""


def record(db: sqlite3.Connection, pages: Iterable[Outlinks]) -> None:
    """Store these pages in place of their earlier rows. Only a stored page can be linked to."""
    pages = list(pages)
    serials = _serials(db, chain.from_iterable(page.targets for page in pages))
    _change(db, "DELETE FROM link_aliases WHERE key = ?", ((page.key,) for page in pages))
    _change(
        db,
        """INSERT INTO link_pages VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
           SET targets = excluded.targets, anchors = excluded.anchors
           WHERE (targets, anchors) != (excluded.targets, excluded.anchors)""",
        ((key, id, _pack_targets(keys, serials), anchors) for key, id, keys, anchors in pages),
    )


def alias(db: sqlite3.Connection, pairs: Iterable[tuple[str, str]]) -> None:
    """Count links to the first id of each pair as links to the second, as after a redirect."""
    keys = [(key_of(id), key_of(target)) for id, target in pairs if id != target]
    _change(db, "DELETE FROM link_pages WHERE key = ?", ((key,) for key, _ in keys))
    _change(
        db,
        """INSERT INTO link_aliases VALUES (?, ?) ON CONFLICT (key) DO UPDATE
           SET target = excluded.target WHERE target != excluded.target""",
        keys,
    )


def forget(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    """Take pages out of the graph. Links to them count again if they come back."""
    _change(db, "DELETE FROM link_pages WHERE key = ?", ((key_of(id),) for id in ids))


def unalias(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    _change(db, "DELETE FROM link_aliases WHERE key = ?", ((key_of(id),) for id in ids))


def _serials(db: sqlite3.Connection, keys: Iterable[int]) -> dict[int, int]:
    listed = [json.dumps(list(dict.fromkeys(keys)))]
    db.execute("INSERT OR IGNORE INTO link_serials (key) SELECT value FROM json_each(?)", listed)
    query = "SELECT value, serial FROM json_each(?) JOIN link_serials ON link_serials.key = value"
    return dict(db.execute(query, listed))


def _pack_targets(keys: Iterable[int], serials: dict[int, int]) -> bytes:
    listed = list(map(serials.__getitem__, keys))
    return zlib.compress(array("i", map(sub, listed, [0, *listed])), 1) if listed else b""


def _change(db: sqlite3.Connection, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
    if db.executemany(statement, rows).rowcount > 0:
        db.execute("UPDATE link_state SET version = version + 1")

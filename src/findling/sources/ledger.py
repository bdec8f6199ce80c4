"""The record of which source holds which document, kept in the index's catalog.

Paths and ids are stored as UTF-8 blobs, since SQLite's text cannot hold the lone surrogates that
stand for undecodable bytes in a file name. Blobs sort as Python sorts the strings.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from findling.decoding import decode_string, encode_string
from findling.sources.source import Kind, Options, Skip, Source

SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    location BLOB NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    options TEXT NOT NULL,
    state TEXT,
    updated REAL,
    error BLOB
);
CREATE TABLE IF NOT EXISTS items (
    source INTEGER, name BLOB, stamp TEXT, offline INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (source, name)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS holdings (
    id BLOB, source INTEGER, item BLOB NOT NULL,
    PRIMARY KEY (id, source)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS holdings_by_item ON holdings (source, item);
CREATE TABLE IF NOT EXISTS skips (
    source INTEGER NOT NULL, item BLOB NOT NULL,
    id BLOB NOT NULL, reason TEXT NOT NULL, detail BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS skips_by_item ON skips (source, item);
CREATE INDEX IF NOT EXISTS skips_by_id ON skips (id);
"""
PAGE_ROWS = 2000


class Item(NamedTuple):
    name: str
    stamp: str | None
    """Whatever tells its source that it has not changed. None: it must be read again."""
    offline: bool


class Ledger:
    """Reads the ledger. `Commit` writes it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def sources(self) -> list[Source]:
        return self._sources("ORDER BY number")

    def source(self, location: str) -> Source | None:
        return next(iter(self._sources("WHERE location = ?", encode_string(location))), None)

    def holders(self, id: str) -> list[Source]:
        return self._sources(
            "WHERE number IN (SELECT source FROM holdings WHERE id = ?)", encode_string(id)
        )

    def state(self, source: Source) -> str | None:
        """What the source last saved with `Commit.save_state`."""
        row = self.db.execute("SELECT state FROM sources WHERE number = ?", (source.number,))
        state: str | None = row.fetchone()[0]
        return state

    def item(self, source: Source, name: str) -> Item | None:
        row = self.db.execute(
            "SELECT stamp, offline FROM items WHERE source = ? AND name = ?",
            (source.number, encode_string(name)),
        ).fetchone()
        return Item(name, *row) if row else None

    def items(self, source: Source, prefix: str = "") -> Iterator[Item]:
        """Items in order of name, a page at a time, so that the caller may commit meanwhile."""
        start, end = encode_string(prefix), encode_string(prefix) + b"\xff"
        while rows := self.db.execute(
            "SELECT name, stamp, offline FROM items WHERE source = ? AND name >= ? AND name < ?"
            " ORDER BY name LIMIT ?",
            (source.number, start, end, PAGE_ROWS),
        ).fetchall():
            for name, stamp, offline in rows:
                yield Item(decode_string(name), stamp, offline)
            start = rows[-1][0] + b"\0"

    def held(self, source: Source, item: str) -> list[str]:
        """The ids of the documents that came from an item."""
        rows = self.db.execute(
            "SELECT id FROM holdings WHERE source = ? AND item = ?",
            (source.number, encode_string(item)),
        )
        return [decode_string(id) for (id,) in rows]

    def count_documents(self, source: Source) -> int:
        return self._count("SELECT count(*) FROM holdings WHERE source = ?", source.number)

    def count_all_documents(self) -> int:
        return self._count("SELECT count(*) FROM (SELECT DISTINCT id FROM holdings)")

    def count_offline(self, source: Source) -> int:
        return self._count("SELECT count(*) FROM items WHERE source = ? AND offline", source.number)

    def count_skips(self, source: Source) -> dict[str, int]:
        return dict(
            self.db.execute(
                "SELECT reason, count(*) FROM skips WHERE source = ? GROUP BY 1 ORDER BY 2 DESC",
                (source.number,),
            )
        )

    def skips(
        self, sources: Sequence[Source], reason: str | None, limit: int | None, offset: int
    ) -> list[Skip]:
        return self._skips(
            "WHERE source IN (SELECT value FROM json_each(?)) AND reason = coalesce(?, reason)"
            " ORDER BY source, item, rowid LIMIT coalesce(?, -1) OFFSET ?",
            json.dumps([source.number for source in sources]),
            reason,
            limit,
            offset,
        )

    def skips_of(self, id: str, source: Source | None = None) -> list[Skip]:
        number = source and source.number
        return self._skips(
            "WHERE id = ? AND source = coalesce(?, source)", encode_string(id), number
        )

    def _skips(self, clause: str, *values: object) -> list[Skip]:
        rows = self.db.execute(f"SELECT id, reason, detail FROM skips {clause}", values)
        return [
            Skip(decode_string(id), reason, decode_string(detail)) for id, reason, detail in rows
        ]

    def _sources(self, clause: str, *values: object) -> list[Source]:
        rows = self.db.execute(
            f"SELECT number, location, kind, options, updated, error FROM sources {clause}", values
        )
        return [
            Source(
                number,
                decode_string(location),
                Kind(kind),
                Options(**json.loads(options)),
                updated and datetime.fromtimestamp(int(updated), UTC),
                error and decode_string(error),
            )
            for number, location, kind, options, updated, error in rows
        ]

    def _count(self, query: str, *values: object) -> int:
        count: int = self.db.execute(query, values).fetchone()[0]
        return count

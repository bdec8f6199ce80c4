"""SQLite's FTS5, through the standard library."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from benchmarks.corpora import Passage
from benchmarks.engines import LIMIT, MEMORY_MB
from benchmarks.queries import ALL, ANY, PHRASE, Query

_JOINERS = {ANY: '" OR "', ALL: '" AND "', PHRASE: " "}
_MATCHES = "FROM passages WHERE passages MATCH ?"


def connect(folder: Path) -> sqlite3.Connection:
    db = sqlite3.connect(folder / "index.db")
    db.execute(f"PRAGMA cache_size = -{MEMORY_MB << 10}")
    db.execute(f"PRAGMA mmap_size = {1 << 30}")
    return db


def build(folder: Path, passages: Iterable[Passage]) -> None:
    with closing(connect(folder)) as db, db:
        db.execute("CREATE VIRTUAL TABLE passages USING fts5(id UNINDEXED, text, tokenize=porter)")
        db.execute("INSERT INTO passages(passages, rank) VALUES ('hashsize', ?)", [MEMORY_MB << 20])
        db.executemany("INSERT INTO passages VALUES (?, ?)", passages)


class Searcher:
    def __init__(self, folder: Path) -> None:
        self.db = connect(folder)
        with self.db:
            self.db.execute("INSERT INTO passages(passages) VALUES ('optimize')")

    def spell(self, query: Query) -> str:
        return f'"{_JOINERS[query.kind].join(query.words)}"'

    def top(self, text: str) -> object:
        # ORDER BY rank would sort every match; this way SQLite keeps only the best ten.
        select = f"SELECT rowid, bm25(passages) AS score {_MATCHES} ORDER BY score LIMIT {LIMIT}"
        return self.db.execute(select, [text]).fetchall()

    def count(self, text: str) -> int:
        return self.db.execute(f"SELECT count(*) {_MATCHES}", [text]).fetchone()[0]

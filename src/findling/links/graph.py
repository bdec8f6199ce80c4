"""The stored links as arrays. Memory grows with the pages; their links stream through files."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, groupby, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from findling.decoding import decode_string
from findling.links.store import unpack_anchors, unpack_targets

MAX_ANCHORS = 1000
"""Anchor texts kept for one page, the most used first."""

MAX_ANCHOR_REPEATS = 3
"""A text that many pages use counts for more than one that a single page uses, but not by much."""

_BATCH_BYTES = 1_000_000
_ALIAS_HOPS = 10


class Graph:
    """Numbers the pages in the order of their keys. `db` must stay in one read transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.keys = self._integers("SELECT key FROM link_pages ORDER BY key")
        aliases = self._integers("SELECT key, target FROM link_aliases").reshape(-1, 2)
        names = np.concatenate([self.keys, aliases[:, 0]])
        order = np.argsort(names, kind="stable")
        self._names = names[order]
        self._numbers = np.where(order < len(self.keys), order, -1)
        places = np.searchsorted(self._names, aliases[:, 0])
        for _ in range(_ALIAS_HOPS):
            self._numbers[places] = self.number(aliases[:, 1])
        self._by_serial = self.number(
            self._integers("SELECT key FROM link_serials ORDER BY serial")
        )

    def targets(self, page: int) -> set[int]:
        query = "SELECT targets FROM link_pages WHERE key = ?"
        (packed,) = self._db.execute(query, (int(self.keys[page]),)).fetchone()
        return set(self._ends([unpack_targets(packed)])[1].tolist()) - {page, -1}

    def number(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """The page that each key or alias names, or -1."""
        order = np.argsort(keys)  # Searching in order is several times kinder to the cache.
        places = np.empty_like(order)
        places[order] = np.searchsorted(self._names[:-1], keys[order])
        return np.where(self._names[places] == keys, self._numbers[places], -1)

    def adjacency(self, scratch: Path) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """The offsets and targets that `pagerank` takes. The targets are a file in `scratch`."""
        offsets = np.zeros(len(self.keys) + 1, np.int64)
        with TemporaryFile(dir=scratch) as file:
            for _, sources, targets in self._batches("targets"):
                pairs = np.sort((sources << 32 | targets)[(targets >= 0) & (targets != sources)])
                pairs = pairs[np.diff(pairs, prepend=-1) != 0]
                np.add.at(offsets, (pairs >> 32) + 1, 1)
                file.write(pairs.astype(np.int32).data)
            file.flush()
            targets32 = np.memmap(file, np.int32, "r") if file.tell() else np.empty(0, np.int32)
        return offsets.cumsum(), targets32

    def incoming_anchors(self) -> Iterator[tuple[int, list[str]]]:
        """Each page that has anchor texts, in order, with them. SQLite sorts, on disk if needed."""
        self._db.execute("CREATE TEMP TABLE anchors (page INTEGER, text BLOB, uses INTEGER)")
        for rows, sources, targets in self._batches("targets, anchors"):
            texts = chain.from_iterable(unpack_anchors(anchors) for _, anchors in rows)
            counted = ((targets >= 0) & (targets != sources)).tolist()
            uses = Counter(compress(zip(targets.tolist(), texts, strict=True), counted))
            self._db.executemany(
                "INSERT INTO anchors VALUES (?, ?, ?)",
                [(page, text, count) for (page, text), count in uses.items() if text],
            )
        cursor = self._db.execute(
            "SELECT page, text, sum(uses) FROM anchors GROUP BY page, text ORDER BY 1, 3 DESC, 2"
        )
        return ((page, _texts(rows)) for page, rows in groupby(cursor, itemgetter(0)))

    def _batches(
        self, columns: str
    ) -> Iterator[tuple[list[Any], NDArray[np.int64], NDArray[np.int64]]]:
        """Runs of rows, with the page number at both ends of each of their links."""
        cursor = self._db.execute(f"SELECT {columns} FROM link_pages ORDER BY key")
        first = 0
        while rows := _take(cursor):
            sources, targets = self._ends([row[0] for row in rows])
            yield rows, first + sources, targets
            first += len(rows)

    def _ends(self, lists: list[bytes]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each link in these lists of targets, which list it is in and its target's page."""
        counts = np.array([len(steps) // 4 for steps in lists], np.int64)
        sources = np.repeat(np.arange(len(lists), dtype=np.int64), counts)
        sums = np.frombuffer(b"".join([bytes(4), *lists]), np.int32).cumsum(dtype=np.int64)
        serials = sums[1:] - sums[counts.cumsum() - counts][sources]
        return sources, self._by_serial[serials - 1]  # They run from 1, without gaps.

    def _integers(self, query: str) -> NDArray[np.int64]:
        return np.fromiter(chain.from_iterable(self._db.execute(query)), np.int64)


def _take(cursor: sqlite3.Cursor) -> list[Any]:
    rows, size = [], 0
    for targets, *others in cursor:
        steps = unpack_targets(targets)
        rows.append((steps, *others))
        size += len(steps) + 4
        if size >= _BATCH_BYTES:
            break
    return rows


def _texts(rows: Iterator[tuple[int, bytes, int]]) -> list[str]:
    repeated = ([decode_string(text)] * min(uses, MAX_ANCHOR_REPEATS) for _, text, uses in rows)
    return list(islice(chain.from_iterable(repeated), MAX_ANCHORS))

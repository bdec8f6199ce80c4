"""Ranking the stored graph, for the engine and for people.

NumPy and SciPy are imported late: a run that changed no link should not wait for them.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from findling.decoding import decode_string
from findling.errors import UsageError
from findling.links.store import key_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from findling.index import Index
    from findling.links.graph import Graph

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Ranking:
    """The PageRank of every page that links to another or is linked to."""

    iterations: int
    _index: Index
    _keys: NDArray[np.int64] | tuple[()] = ()
    _ranks: NDArray[np.float64] | tuple[()] = ()

    def __len__(self) -> int:
        return len(self._keys)

    def pages(self, limit: int | None = None, offset: int = 0) -> Iterator[tuple[str, float]]:
        """Ids with their ranks, highest first."""
        span = slice(offset, None if limit is None else offset + limit)
        with closing(self._index.connect()) as db:
            for key, rank in zip(self._keys[span], self._ranks[span], strict=True):
                found = db.execute("SELECT id FROM link_pages WHERE key = ?", (int(key),))
                for (id,) in found.fetchall():
                    yield decode_string(id), float(rank)


def rank_pages(
    index: Index,
    damping: float | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
) -> Ranking:
    """Compute the ranks afresh. Those that searches use are left as they are."""
    damping = index.settings.damping if damping is None else damping
    tolerance = TOLERANCE if tolerance is None else tolerance
    _check(damping, iterations, tolerance)
    with _snapshot(index) as db:
        if (graph := _graph(db)) is None:
            return Ranking(0, index)
        ranks, linked, rounds = _rank(graph, index, damping, iterations, tolerance)
    keys, ranks = graph.keys[linked], ranks[linked]
    order = (-ranks).argsort(kind="stable")
    return Ranking(rounds, index, keys[order], ranks[order])


def refresh(index: Index) -> bool:
    """Give the engine new ranks and anchor texts if the links have changed, and say if they had."""
    damping = index.settings.damping
    with _snapshot(index) as db:
        version, ranked, damped = db.execute("SELECT * FROM link_state").fetchone()
        if version == ranked and damped in (None, damping):
            return False
        pages: Iterable[tuple[str, float, list[str]]] = ()
        if graph := _graph(db):
            ranks, linked, _ = _rank(graph, index, damping, None, TOLERANCE)
            pages = _linked_pages(db, ranks, linked, graph.incoming_anchors())
        with index.transaction() as transaction:
            # Another run may have ranked a later version while this one was computing.
            if transaction.db.execute(
                "UPDATE link_state SET ranked = :version, damping = :damping"
                " WHERE ranked <= :version",
                {"version": version, "damping": damping},
            ).rowcount:
                transaction.set_links(pages)
    return True


def links_among(index: Index, ids: Iterable[str]) -> list[tuple[str, str]]:
    """The links that have both ends among these pages."""
    import numpy as np

    with _snapshot(index) as db:
        if (graph := _graph(db)) is None:
            return []
        ids = list(ids)
        numbers = graph.number(np.array([key_of(id) for id in ids], np.int64)).tolist()
        chosen = {number: id for number, id in zip(numbers, ids, strict=True) if number >= 0}
        return [
            (id, chosen[target])
            for page, id in chosen.items()
            for target in sorted(graph.targets(page) & chosen.keys())
        ]


def _check(damping: float, iterations: int | None, tolerance: float) -> None:
    from findling.links.pagerank import MAX_ROUNDS

    if not 0 <= damping <= 1:
        raise UsageError(f"damping must be from 0 to 1, not {damping}")
    if iterations is not None and not 0 <= iterations <= MAX_ROUNDS:
        raise UsageError(f"iterations must be from 0 to {MAX_ROUNDS:,}, not {iterations}")
    if not tolerance >= 0:
        raise UsageError(f"tolerance must be at least 0, not {tolerance}")


@contextmanager
def _snapshot(index: Index) -> Iterator[sqlite3.Connection]:
    with closing(index.connect()) as db:
        db.execute("BEGIN")
        yield db


def _graph(db: sqlite3.Connection) -> Graph | None:
    """The graph, unless no page has a link."""
    if not db.execute("SELECT 1 FROM link_pages WHERE length(targets) LIMIT 1").fetchall():
        return None
    from findling.links.graph import Graph

    return Graph(db)


def _rank(
    graph: Graph, index: Index, damping: float, iterations: int | None, tolerance: float
) -> tuple[NDArray[np.float64], NDArray[np.bool_], int]:
    """Each page's rank, whether it is at either end of a link, and the number of rounds."""
    from findling.links.pagerank import BLOCK_LINKS, pagerank

    offsets, targets = graph.adjacency(index.path)
    linked = offsets[1:] > offsets[:-1]
    for start in range(0, len(targets), BLOCK_LINKS):
        linked[targets[start : start + BLOCK_LINKS]] = True
    ranks, rounds = pagerank(offsets, targets, damping, iterations, tolerance)
    return ranks, linked, rounds


def _linked_pages(
    db: sqlite3.Connection,
    ranks: NDArray[np.float64],
    linked: NDArray[np.bool_],
    anchors: Iterator[tuple[int, list[str]]],
) -> Iterator[tuple[str, float, list[str]]]:
    anchored, texts = next(anchors, (-1, []))
    for page, (id,) in enumerate(db.execute("SELECT id FROM link_pages ORDER BY key")):
        if page == anchored:
            yield decode_string(id), float(ranks[page]), texts
            anchored, texts = next(anchors, (-1, []))
        elif linked[page]:
            yield decode_string(id), float(ranks[page]), []

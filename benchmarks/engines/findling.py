"""Findling, through its public Python interface."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.corpora import Passage
from benchmarks.engines import LIMIT
from benchmarks.queries import Query
from findling import Document, Index


def build(folder: Path, passages: Iterable[Passage]) -> None:
    with Index(folder, languages=["english"], jobs=1) as index:
        index.add(Document(id, text) for id, text in passages)


class Searcher:
    def __init__(self, folder: Path, rank: str = "bm25") -> None:
        self.index = Index(folder)
        self.rank = rank

    def spell(self, query: Query) -> str:
        return query.text

    def top(self, text: str) -> object:
        return self.index.search(text, LIMIT, rank=self.rank)

    def count(self, text: str) -> int:
        return self.index.search(text, 1, rank=self.rank).total

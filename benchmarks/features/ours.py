"""Findling's side of each feature."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.corpora import Passage
from benchmarks.features.workloads import FILTER_DATE, FILTER_TYPE, date_of, type_of
from findling import Document, Library
from findling.search.results import Results


class Ours:
    def __init__(self, folder: Path, chinese: bool = False) -> None:
        self.library = Library(folder, languages=[] if chinese else ["english"])
        self.index = self.library.index

    def close(self) -> None:
        self.library.close()

    def add(self, passages: Iterable[Passage]) -> None:
        self.index.add(
            Document(id, text, type=type_of(id), date=date_of(id)) for id, text in passages
        )
        self.index.commit()

    def delete(self, ids: Iterable[str]) -> None:
        self.index.delete(ids)
        self.index.commit()

    def segments(self) -> int:
        return self.index.statistics().segments

    def export(self, target: Path) -> None:
        self.library.export_records(target)

    def top(self, text: str) -> Results:
        return self.index.search(text, rank="bm25")

    chinese = top

    def best(self, text: str) -> object:
        return self.index.search(text)

    correct = best

    def thousand(self, text: str) -> object:
        return self.index.search(text, 1000, rank="bm25")

    def total(self, text: str) -> object:
        return self.top(text).total

    def counts(self, text: str) -> object:
        return self.top(text).counts("type")

    def of_type(self, text: str) -> object:
        return self.top(f"{text} type:{FILTER_TYPE}")

    def recent(self, text: str) -> object:
        return self.top(f"{text} after:{FILTER_DATE:%Y-%m-%d}")

    def newest(self, text: str) -> object:
        return self.index.search(text, rank="date")

    def prefix(self, start: str) -> object:
        return self.top(f"{start}*")

    def fuzzy(self, word: str) -> object:
        return self.top(f"{word}~")

    def complete(self, start: str) -> object:
        return self.index.suggest(start)

    def snippets(self, text: str) -> object:
        return [(hit.id, hit.score, hit.snippet, hit.highlights) for hit in self.top(text)]

    def get(self, id: str) -> object:
        return self.index.get(id)

    def explain(self, id_and_query: tuple[str, str]) -> object:
        return self.index.explain(*id_and_query, rank="bm25")

    def related(self, id: str) -> object:
        return self.index.related(id)

"""bm25s with its Numba back end. It keeps no positions, and answers any-word queries only."""

from collections.abc import Iterable
from pathlib import Path

import bm25s
import Stemmer

from benchmarks.corpora import Passage
from benchmarks.engines import LIMIT
from benchmarks.queries import Query

_STEMMER = Stemmer.Stemmer("english")


def build(folder: Path, passages: Iterable[Passage]) -> None:
    records = [{"id": id, "text": text} for id, text in passages]
    tokens = bm25s.tokenize(
        [record["text"] for record in records],
        token_pattern=r"[^\W_]+",
        stopwords=None,
        stemmer=_STEMMER,
        show_progress=False,
    )
    retriever = bm25s.BM25(csc_backend="scipy")
    retriever.index(tokens, show_progress=False)
    retriever.save(folder, corpus=records, show_progress=False)


class Searcher:
    def __init__(self, folder: Path) -> None:
        self.retriever = bm25s.BM25.load(folder, show_progress=False)
        self.retriever.backend = "numba"

    def spell(self, query: Query) -> str:
        return " ".join(query.words)

    def top(self, text: str) -> object:
        stems = _STEMMER.stemWords(text.split())
        return self.retriever.retrieve([stems], k=LIMIT, show_progress=False, n_threads=1)

    def count(self, text: str) -> int:
        return int((self.retriever.get_scores(_STEMMER.stemWords(text.split())) > 0).sum())

"""The words that set some documents apart from the rest of the index."""

from collections import Counter
from collections.abc import Iterable

from findling.analysis.tokenizer import tokenize
from findling.document import Document
from findling.search.scoring import bm25_idf
from findling.storage.snapshot import Snapshot

_READ = 20_000  # characters of each document; its subject is clear by then.


def telling_words(
    snapshot: Snapshot, documents: Iterable[Document], ignored: frozenset[bytes], count: int
) -> list[str]:
    """The words with the highest tf × idf, leaving out those that no other document holds."""
    shares: dict[bytes, float] = {}
    for document in documents:
        tokens = tokenize(f"{document.title} {document.text[:_READ]}")
        counts = Counter(term for term, _, is_part, running in tokens if is_part == running)
        for term, times in counts.items():
            shares[term] = shares.get(term, 0) + times / len(tokens)
    worth = {}
    for term in shares.keys() - ignored:
        frequency = _frequency(snapshot, term)
        if frequency > 1 and term.decode().isalpha():
            worth[term.decode()] = shares[term] * bm25_idf(frequency, snapshot.doc_count) ** 2
    return sorted(worth, key=lambda word: (-worth[word], word))[:count]


def _frequency(snapshot: Snapshot, term: bytes) -> int:
    indexes = (segment.files.words for segment in snapshot.segments)
    return sum(words.frequency(n) for words in indexes if (n := words.terms.find(term)) >= 0)

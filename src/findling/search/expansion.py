"""The words that set some documents apart from the rest of the index."""

from collections.abc import Iterable

import cython
from cython import cfunc, double
from cython.cimports.findling.native.machine import i64
from cython.cimports.findling.native.strings import text_of
from cython.cimports.findling.search.scoring import bm25_idf
from cython.cimports.findling.storage.terms import TermIndex

from findling.analysis.tokenizer import tokenize
from findling.document import Document
from findling.storage.snapshot import Snapshot

READ = 20_000  # characters of each document; its subject is clear by then.


def telling_words(
    snapshot: Snapshot, documents: Iterable[Document], ignored: frozenset, count: int
) -> list[str]:
    """The words with the highest tf × idf, leaving out those that no other document holds."""
    files: list = [segment.files.words for segment in snapshot.segments]
    doc_count: double = snapshot.doc_count
    order: list = []
    term: bytes
    share: double
    for term, share in _shares(documents, ignored).items():
        frequency: double = _frequency(files, term)
        if frequency > 1 and (word := term.decode()).isalpha():
            idf: double = bm25_idf(frequency, doc_count)
            order.append((-share * (idf * idf), word))
    order.sort()
    return [word for _, word in order[:count]]


@cfunc
def _shares(documents: object, ignored: frozenset) -> dict:
    """Each term's share of a document's tokens, summed over the documents."""
    shares: dict = {}
    for document in documents:
        tokens: list = tokenize(f"{document.title} {document.text[:READ]}")
        share: double = 1.0 / max(len(tokens), 1)
        for term, _, is_part, running in tokens:
            if is_part is running and term not in ignored:
                shares[term] = cython.cast(double, shares.get(term, 0.0)) + share
    return shares


@cfunc
def _frequency(files: list, term: bytes) -> double:
    total: double = 0
    words: TermIndex
    for words in files:
        number: i64 = words.terms.lookup(text_of(term))
        if number >= 0:
            total += words.frequency(number)
    return total

"""Corrects and completes words from the index's own."""

from collections.abc import Mapping

import cython
from cython import Py_ssize_t, bint, cfunc, size_t
from cython.cimports.findling.native.machine import i64
from cython.cimports.findling.native.strings import text_of
from cython.cimports.findling.storage.term_list import TermCursor, reset
from cython.cimports.findling.storage.terms import TermIndex

from findling.analysis.characters import Kind, classify
from findling.analysis.tokenizer import tokenize
from findling.search.fuzzy import allowed_edits, similar_terms
from findling.search.plan import Plan
from findling.storage.snapshot import Snapshot

MOST_CORRECTED = 32  # words of one query; a text with more unknown words is not mistyped.
SHORTEST_PREFIX = 6  # letters; a shorter word is near the beginning of too many others.
LONGEST_WORD = cython.declare(Py_ssize_t, 200)  # characters that are completed
CLICK_WORTH = 5  # A word of a past query that led to a click counts as 2^5 times as common.


def correct(query: str, plan: Plan, used: Mapping[str, int]) -> str | None:
    """The query with its unknown bare words replaced, or None if none could be."""
    unknown = {word.key: word for word in plan.unknown_words()}
    if len(unknown) > MOST_CORRECTED:
        return None
    # A word is right if it stands in another field than the one that was asked for.
    fixes = {
        key: _nearest(plan.snapshot.segments, word.term, used)
        for key, word in unknown.items()
        if not (word.field and _is_live(plan.snapshot.segments, word.term))
    }
    corrected = query
    for word in sorted(plan.tree.words(), key=lambda word: -word.start):
        if word.start >= 0 and (fix := fixes.get(word.key)):
            corrected = corrected[: word.start] + fix + corrected[word.start + len(word.text) :]
    return None if corrected == query else corrected


@cfunc
def _nearest(segments: list, term: bytes, used: object) -> object:
    """Try the likeliest and cheapest kinds of slip first. Past one edit, the first letter holds."""
    edits, letters = allowed_edits(term), term.decode()
    first = letters[:1].encode()
    attempts = [(1, False, b"")] * (edits > 0) + [(2, False, first)] * (edits > 1)
    attempts += [(1, True, first)] * (len(letters) >= SHORTEST_PREFIX)
    for distance, by_prefix, kept in attempts:
        documents: dict = {}
        for segment in segments:
            words: TermIndex = segment.files.words
            near = similar_terms(words.terms, term, distance, by_prefix, _among(words, term, kept))
            _tally(words, near, documents)
        for _, candidate in _by_likelihood(documents, used):
            if candidate.decode().isalpha() and _is_live(segments, candidate):
                return candidate.decode()
    return None


@cfunc
def _among(words: TermIndex, term: bytes, kept: bytes) -> object:
    """The terms that begin as the word must: with `kept`, or else with any letter of its kind."""
    if kept:
        return words.terms.starting_with(kept)
    end = words.terms.starting_with(b"z").stop if term[:1].isascii() else words.terms.count
    return range(words.terms.starting_with(b"a").start, end)


def complete(snapshot: Snapshot, text: str, wanted: object, used: Mapping[str, int]) -> list[str]:
    """The text with its last word finished, in the likeliest ways."""
    start: Py_ssize_t = _start_of_last_word(text)
    terms: list = [term for term, _, is_part, _ in tokenize(text[start:]) if not is_part]
    prefix: bytes = terms.pop() if terms else b""
    count: size_t = min(wanted, 1 << 30)
    if not (prefix and count):
        return []
    head: str = text[:start] + b"".join(terms).decode() if terms else text[:start]
    segments: list = snapshot.segments
    documents: dict = {}
    for segment in segments:
        words: TermIndex = segment.files.words
        _tally(words, words.commonest(words.terms.starting_with(prefix), 2 * count), documents)
    all_live: bint = not snapshot.has_deletions
    found: list = []
    term: bytes
    for _, term in _by_likelihood(documents, used):
        if len(found) < count and (all_live or _is_live(segments, term)):
            found.append(head + term.decode())
    if not found and (nearest := _nearest(segments, prefix, used)):
        return [head + nearest]
    return found


@cfunc
def _start_of_last_word(text: str) -> Py_ssize_t:
    start: Py_ssize_t = len(text)
    while start > max(len(text) - LONGEST_WORD, 0) and _is_in_word(text[start - 1]):
        start -= 1
    return start


@cfunc
def _is_in_word(character: cython.Py_UCS4) -> bint:
    return "a" <= character <= "z" or classify(character) not in (Kind.OTHER, Kind.APOSTROPHE)


@cfunc
def _tally(words: TermIndex, numbers: object, documents: dict):
    """Add to each of these terms the number of documents that hold it in one file."""
    cursor: TermCursor
    reset(cython.address(cursor))
    number: size_t
    for number in numbers:
        words.terms.seek(cython.address(cursor), number)
        term: bytes = cursor.letters[: cursor.size]
        documents[term] = documents.get(term, 0) + words.frequency(number)


@cfunc
def _by_likelihood(documents: dict, used: object) -> list:
    """The terms, the commonest first, each after the key that it was sorted by."""
    order: list = []
    for term, count in documents.items():
        likelihood: float = 1 + count
        if used:
            likelihood *= (1.0 + used.get(term.decode(), 0)) ** CLICK_WORTH
        order.append((-likelihood, term))
    order.sort()
    return order


@cfunc
def _is_live(segments: list, term: bytes) -> bint:
    """Whether a live document holds the term."""
    for segment in segments:
        words: TermIndex = segment.files.words
        number: i64 = words.terms.lookup(text_of(term))
        if number >= 0 and segment.live is None:
            return True
        for field in segment.files.fields.values() if number >= 0 else ():
            if (postings := field.postings(number)) is not None and postings.meets(segment.live):
                return True
    return False

"""Corrects and completes words from the index's own."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice, takewhile

from findling.analysis.characters import Kind, classify
from findling.analysis.tokenizer import tokenize
from findling.search.fuzzy import allowed_edits, similar_terms
from findling.search.plan import Plan
from findling.storage.snapshot import Snapshot
from findling.storage.terms import TermIndex

MOST_CORRECTED = 32  # words of one query; a text with more unknown words is not mistyped.
_SHORTEST_PREFIX = 6  # letters; a shorter word is near the beginning of too many others.
_CLICK_WORTH = 5  # A word of a past query that led to a click counts as e^5 times as common.


def correct(query: str, plan: Plan, used: Mapping[str, int]) -> str | None:
    """The query with its unknown bare words replaced, or None if none could be."""
    unknown = {word.key: word for word in plan.unknown_words()}
    if len(unknown) > MOST_CORRECTED:
        return None
    fixes = {
        key: _nearest(plan.snapshot, word.term, used)
        for key, word in unknown.items()
        if not (word.field and _is_live(plan.snapshot, word.term))  # Right, if in another field.
    }
    corrected = query
    for word in sorted(plan.tree.words(), key=lambda word: -word.start):
        if word.start >= 0 and (fix := fixes.get(word.key)):
            corrected = corrected[: word.start] + fix + corrected[word.start + len(word.text) :]
    return None if corrected == query else corrected


def _nearest(snapshot: Snapshot, term: bytes, used: Mapping[str, int]) -> str | None:
    """Try the likeliest and cheapest kinds of slip first. Two rarely spare no first letter."""
    edits, letters = allowed_edits(term), term.decode()
    first = letters[:1].encode()
    attempts = [(1, False, b"")] * (edits > 0) + [(2, False, first)] * (edits > 1)
    attempts += [(1, True, first)] * (len(letters) >= _SHORTEST_PREFIX)
    for distance, by_prefix, kept in attempts:
        found = (
            (
                words,
                similar_terms(words.terms, term, distance, by_prefix, _among(words, term, kept)),
            )
            for words in _term_indexes(snapshot)
        )
        for word in _by_likelihood(snapshot, found, used):
            if word.isalpha():
                return word
    return None


def _among(words: TermIndex, term: bytes, kept: bytes) -> range:
    """The terms that begin as the word must: with `kept`, or else with any letter of its kind."""
    starting_with: Callable[[bytes], range] = words.terms.starting_with
    if kept:
        return starting_with(kept)
    end = starting_with(b"z").stop if term[:1].isascii() else len(words.terms)
    return range(starting_with(b"a").start, end)


def complete(snapshot: Snapshot, text: str, count: int, used: Mapping[str, int]) -> list[str]:
    """The text with its last word finished, in the likeliest ways."""
    last = "".join(takewhile(_is_in_word, reversed(text[-200:])))[::-1]
    terms = [term for term, _, is_part, _ in tokenize(last) if not is_part]
    if not terms or not terms[-1]:
        return []
    head = text[: -len(last)] + b"".join(terms[:-1]).decode()
    prefix = terms[-1]
    indexes = _term_indexes(snapshot)
    found = [(one, one.commonest(one.terms.starting_with(prefix), 2 * count)) for one in indexes]
    words = list(islice(_by_likelihood(snapshot, found, used), count))
    if not words and (nearest := _nearest(snapshot, prefix, used)):
        words = [nearest]
    return [head + word for word in words]


def _is_in_word(character: str) -> bool:
    return classify(character) not in (Kind.OTHER, Kind.APOSTROPHE)


def _term_indexes(snapshot: Snapshot) -> list[TermIndex]:
    return [segment.files.words for segment in snapshot.segments]


def _by_likelihood(
    snapshot: Snapshot, found: Iterable[tuple[TermIndex, Iterable[int]]], used: Mapping[str, int]
) -> Iterable[str]:
    """Those of the terms that a live document holds, the commonest first."""
    documents: Counter[str] = Counter()
    for words, numbers in found:
        for number in numbers:
            documents[words.terms[number].decode()] += words.frequency(number)

    def order(word: str) -> tuple[float, str]:
        return -math.log1p(documents[word]) - _CLICK_WORTH * math.log1p(used.get(word, 0)), word

    return (word for word in sorted(documents, key=order) if _is_live(snapshot, word.encode()))


def _is_live(snapshot: Snapshot, term: bytes) -> bool:
    for segment in snapshot.segments:
        for field in segment.files.fields.values():
            postings = field.term_postings(term)
            if postings is not None and (segment.live is None or postings.meets(segment.live)):
                return True
    return False

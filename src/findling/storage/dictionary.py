"""Sorts a new segment's terms, and groups them by stem."""

import cython
from cython import bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import i64, u8, u8_p, u32, u64, u64_p
from cython.cimports.findling.native.strings import (
    StringTable,
    Text,
    bytes_of,
    compare_texts,
    text_of,
)
from cython.cimports.findling.storage.term_list import write_terms

from findling.analysis.stemming import stemmers
from findling.storage.lexicon import write_lexicon
from findling.storage.packed import framed, packed


@cython.final
@cython.cclass
class Dictionary:
    """`order` maps a term's number on disk, which is its sorted place, to its number by arrival."""

    def __init__(self, arrivals: StringTable) -> None:
        self.arrivals = arrivals
        self.term_count = arrivals.count
        self.sorted_numbers = arrivals.sorted_numbers()
        self.order = cast(u64_p, self.sorted_numbers.data)
        self.frequencies, self.member_starts, self.members = Buffer(), Buffer(), Buffer()
        self.shared = Buffer()  # For each term, whether another has its stem.
        self.frequencies.zeros(8 * self.term_count)

    def note_frequency(self, term: size_t, documents: u64) -> cython.void:
        """Keep each term's highest document frequency in any field, for ranking suggestions."""
        frequencies: u64_p = cast(u64_p, self.frequencies.data)
        frequencies[term] = max(frequencies[term], documents)

    def write_words(self, container: object, languages: tuple) -> None:
        write_terms(container, self.arrivals, self.order)
        stems: StringTable = StringTable()
        pairs: Buffer = Buffer()
        for language, stemmer in enumerate(stemmers(languages)):
            _stem_all(self, language, stemmer.stemWord, stems, pairs)
        _group_by_stem(pairs, stems.count, self.member_starts, self.members)
        _mark_shared(pairs, self.member_starts, self.shared.zeros(self.term_count))
        write_lexicon(container, "stems", stems)
        container.add("stems.member_starts", framed(self.member_starts))
        container.add("stems.members", packed(self.members))


@cfunc
def _stem_all(words: Dictionary, language: u8, stem_of, stems: StringTable, pairs: Buffer):
    """Add a (stem, term) pair for each term. A stem's key is its language's number, then itself.

    Most terms are their own stem and share it with no other. Those stems are left out.
    """
    key: Buffer = Buffer()
    own_stems: Buffer = Buffer()
    term: u32
    for term in range(words.term_count):
        text: Text = words.arrivals.at(words.order[term])
        if _inflects(text):
            stem: bytes = stem_of(bytes_of(text))
            if compare_texts(text_of(stem), text):
                pairs.push(stems.intern(_key(key, language, text_of(stem))) << 32 | term)
            else:
                own_stems.push(term)
    i: size_t
    for i in range(own_stems.size // 8):
        term = cast(u64_p, own_stems.data)[i]
        number: i64 = stems.find(_key(key, language, words.arrivals.at(words.order[term])))
        if number >= 0:
            pairs.push(number << 32 | term)


@cfunc
def _key(key: Buffer, language: u8, stem: Text) -> Text:
    key.size = 0
    key.extend(1)[0] = language
    key.append(stem.data, stem.size)
    return Text(key.data, key.size)


@cfunc
@nogil
@exceptval(check=False)
def _inflects(term: Text) -> bint:
    """Numbers do not, and an identifier's parts inflect in its place."""
    i: size_t
    for i in range(term.size):
        if term.data[i] < ord("a"):
            return False
    return term.size > 0


@cfunc
def _group_by_stem(pairs: Buffer, stem_count: size_t, member_starts: Buffer, members: Buffer):
    values: u64_p = cast(u64_p, pairs.data)
    starts: u64_p = cast(u64_p, member_starts.zeros(8 * (stem_count + 1)))
    grouped: u64_p = cast(u64_p, members.extend(pairs.size))
    i: size_t
    for i in range(pairs.size // 8):
        starts[values[i] >> 32] += 1
    for i in range(stem_count):
        starts[i + 1] += starts[i]
    for i in reversed(range(pairs.size // 8)):
        starts[values[i] >> 32] -= 1
        grouped[starts[values[i] >> 32]] = cast(u32, values[i])


@cfunc
def _mark_shared(pairs: Buffer, member_starts: Buffer, shared: u8_p):
    values: u64_p = cast(u64_p, pairs.data)
    starts: u64_p = cast(u64_p, member_starts.data)
    i: size_t
    for i in range(pairs.size // 8):
        shared[cast(u32, values[i])] |= starts[(values[i] >> 32) + 1] - starts[values[i] >> 32] > 1

"""Turns each field's tokens into posting lists, with one counting sort."""

import cython
from cython import address, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.analysis.tokenizer import (
    FLAG_BITS,
    PART,
    SPAN,
)
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    dispatched,
    prefetch,
    u32,
    u32_p,
    u64,
    u64_p,
)
from cython.cimports.findling.storage.dictionary import Dictionary
from cython.cimports.findling.storage.encoder import Encoder, new_encoder
from cython.cimports.findling.storage.field import GAP, MAX_DOCS, SEPARATOR, Field
from cython.cimports.findling.storage.lists import is_compact, write_list
from cython.cimports.findling.storage.packed import (
    Packed,
    Reader,
    bit_width,
    read_packed,
    read_varint,
)
from cython.cimports.findling.storage.positions import Gaps
from cython.cimports.findling.storage.tally import Tally

from findling.storage.packed import framed, packed

DOC_SHIFT = cython.declare(u32, 32 + FLAG_BITS)
CHUNK = cython.declare(size_t, 1 << 20)  # The bytes of postings that are written at a time.
AHEAD = cython.declare(size_t, 24)  # How many tokens ahead the sort prefetches.


@cython.final
@cython.cclass
class Inverter:
    """Writes one field: a list with positions for each term, then a union for each stem."""

    dictionary: Dictionary
    encoder: Encoder
    tally: Tally
    container: object
    ends: Buffer  # For each term, by arrival, the end of its occurrences.
    occurrences: Buffer
    gaps: Buffer
    peaks: Buffer  # For each document, its highest count of any word.
    out: Buffer
    starts: Buffer
    written: size_t

    def __init__(self, dictionary: Dictionary, container: object) -> None:
        self.dictionary, self.container = dictionary, container
        self.ends, self.occurrences, self.gaps = Buffer(), Buffer(), Buffer()
        self.peaks, self.out, self.starts = Buffer(), Buffer(), Buffer()

    def write(self, name: str, field: Field) -> dict:
        """Write the field's sections, which uses it up, and return its statistics."""
        doc_count: size_t = field.ends.size // 8
        lengths: Buffer = packed(field.lengths)
        reader: Reader = Reader(lengths.data, lengths.data + lengths.size, False)
        column: Packed = read_packed(address(reader), read_varint(address(reader)))
        average: cython.double = cast(cython.double, field.total_length) / field.filled
        self.encoder = new_encoder(doc_count, doc_count, column, average)
        self.tally = Tally(doc_count)
        self.peaks.zeros(8 * doc_count)
        with cython.nogil:
            self._count(field)
            self._scatter(field)
        field.codes = None
        with cython.nogil:
            self._write_terms()
            self._write_stems()
        self.starts.push(self.written + self.out.size)
        self.container.add(f"{name}.postings", self.out)
        self.container.add(f"{name}.starts", framed(self.starts))
        self.container.add(f"{name}.lengths", lengths)
        self.container.add(f"{name}.peaks", packed(self.peaks))
        return {"words": field.total_length, "documents": field.filled}

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _count(self, field: Field) -> cython.int:
        """Give each term room for its occurrences, in the order in which terms are written."""
        codes: u32_p = cast(u32_p, field.codes.data)
        terms: size_t = self.dictionary.term_count
        ends: u32_p = cast(u32_p, self.ends.zeros(4 * (terms + 1)))
        i: size_t
        for i in range(field.codes.size // 4):
            ends[min(codes[i] >> FLAG_BITS, terms)] += 1
        total: u32 = 0
        for i in range(terms):
            term: u64 = self.dictionary.order[i]
            ends[term], total = total, total + ends[term]
        ends[terms] = 0
        self.occurrences.extend(8 * cast(size_t, total))
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _scatter(self, field: Field) -> cython.void:
        codes: u32_p = cast(u32_p, field.codes.data)
        ends: u32_p = cast(u32_p, self.ends.data)
        occurrences: u64_p = cast(u64_p, self.occurrences.data)
        terms: size_t = self.dictionary.term_count
        last: size_t = field.codes.size // 4 - 1
        i: size_t = 0
        doc: u64
        for doc in range(field.ends.size // 8):
            place: u64 = doc << DOC_SHIFT
            end: size_t = cast(u64_p, field.ends.data)[doc]
            while i < end:
                prefetch(ends + min(codes[min(i + 2 * AHEAD, last)] >> FLAG_BITS, terms))
                prefetch(occurrences + ends[min(codes[min(i + AHEAD, last)] >> FLAG_BITS, terms)])
                code: u32 = codes[i]
                i += 1
                if code == cast(u32, SEPARATOR):
                    place += GAP << FLAG_BITS
                    continue
                occurrences[ends[code >> FLAG_BITS]] = place | code & (SPAN | PART)
                ends[code >> FLAG_BITS] += 1
                place += cast(u64, not code & SPAN) << FLAG_BITS

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _write_terms(self) -> cython.int:
        term: size_t
        for term in range(self.dictionary.term_count):
            self._begin_list()
            count: size_t = self._group(term)
            if count:
                gaps: Gaps = Gaps(cast(u64_p, self.gaps.reserve(8 * count)), count, 0)
                _find_gaps(self._first(term), address(gaps))
                self.dictionary.note_frequency(term, self.encoder.count)
                self._note_peaks()
                # Only a query in quotes uses a form that shares its stem.
                write_list(self.out, self.encoder, gaps, self.dictionary.shared.data[term])
        return 0

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _write_stems(self) -> cython.int:
        """A stem with one form in this field needs no list: readers use that form's.

        Nor does any where all lists are compact: uniting them costs little more than unfolding one.
        """
        is_small: cython.bint = is_compact(self.encoder.doc_count, self.encoder.doc_count)
        starts: u64_p = cast(u64_p, self.dictionary.member_starts.data)
        members: u64_p = cast(u64_p, self.dictionary.members.data)
        stem: size_t
        i: size_t
        for stem in range(self.dictionary.member_starts.size // 8 - 1):
            self._begin_list()
            present: u32 = 0
            if starts[stem + 1] - starts[stem] > 1:
                for i in range(starts[stem], starts[stem + 1]):
                    present += self._first(members[i] + 1) > self._first(members[i])
            if present > 1:
                for i in range(starts[stem], starts[stem + 1]):
                    self._group(members[i])
                    self.tally.take(self.encoder, False)
                self.tally.give(self.encoder)
                self._note_peaks()
                if not is_small:
                    write_list(self.out, self.encoder, Gaps(cython.NULL, 0, 0), False)
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _first(self, term: size_t) -> u64_p:
        """Where a term's occurrences begin, by its sorted number."""
        ends: u32_p = cast(u32_p, self.ends.data)
        start: size_t = ends[self.dictionary.order[term - 1]] if term else 0
        return cast(u64_p, self.occurrences.data) + start

    @cfunc
    @nogil
    @exceptval(check=False)
    def _group(self, term: size_t) -> size_t:
        """Fill the encoder with a term's documents, and return its number of occurrences.

        The high half of each frequency counts the occurrences that are not parts of a word.
        """
        occurrences: u64_p = self._first(term)
        size: size_t = self._first(term + 1) - occurrences
        docs: u64_p = self.encoder.docs
        frequencies: u64_p = self.encoder.frequencies
        count: size_t = 0
        previous: u64 = MAX_DOCS
        tf: u64 = 0
        i: size_t
        for i in range(size):
            doc: u64 = occurrences[i] >> DOC_SHIFT
            fresh: u64 = doc != previous
            count += fresh
            tf = (tf & (fresh - 1)) + 1 + (cast(u64, not occurrences[i] & PART) << 32)
            docs[count - 1], frequencies[count - 1], previous = doc, tf, doc
        self.encoder.count = count
        return size

    @cfunc
    @nogil
    @exceptval(check=False)
    def _note_peaks(self) -> cython.void:
        """Counts of 1 are left out, and readers take a peak of 0 as 1."""
        peaks: u64_p = cast(u64_p, self.peaks.data)
        docs: u64_p = self.encoder.docs
        frequencies: u64_p = self.encoder.frequencies
        i: size_t
        for i in range(self.encoder.count):
            count: u64 = frequencies[i] >> 32
            doc: u64 = docs[i] & -cast(u64, count > 1)  # Spares a branch and a cache miss.
            peaks[doc] = max(peaks[doc], count & -cast(u64, count > 1))

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _begin_list(self) -> cython.int:
        if self.out.size >= CHUNK and not self.out.size % 8:
            with cython.gil:
                self.container.write(self.out.view())
            self.written += self.out.size
            self.out.size = 0
        return self.starts.push(self.written + self.out.size)


@cfunc
@nogil
@exceptval(check=False)
def _find_gaps(occurrences: u64_p, gaps: cython.pointer[Gaps]) -> dispatched:
    values: u64_p = gaps.values
    spans: u64 = 0
    i: size_t
    for i in range(gaps.count):
        spans |= _extra_span(occurrences[i])
    span_bits: u32 = bit_width(spans)
    values[0] = _gap(0, occurrences[0]) << span_bits | _extra_span(occurrences[0])
    for i in range(1, gaps.count):
        gap: u64 = _gap(occurrences[i - 1], occurrences[i])
        values[i] = gap << span_bits | _extra_span(occurrences[i])
    gaps.span_bits = span_bits


@cfunc
@nogil
@exceptval(check=False)
def _gap(previous: u64, occurrence: u64) -> u64:
    """The positions between two occurrences or, in another document, from its start."""
    origin: u64 = 0 if (previous ^ occurrence) >> DOC_SHIFT else previous
    return cast(u32, (occurrence >> FLAG_BITS) - (origin >> FLAG_BITS))


@cfunc
@nogil
@exceptval(check=False)
def _extra_span(occurrence: u64) -> u64:
    span: u64 = occurrence & SPAN
    return span - (span > 0)


def write_fields(container: object, fields: dict, languages: tuple) -> dict:
    """Write the dictionary and every field that has words, and return the fields' statistics."""
    dictionary: Dictionary = Dictionary(cast(Field, next(iter(fields.values()))).vocabulary.terms)
    dictionary.write_words(container, languages)
    statistics = {
        name: Inverter(dictionary, container).write(name, field)
        for name, field in fields.items()
        if cast(Field, field).filled
    }
    container.add("terms.frequencies", framed(dictionary.frequencies))
    return statistics

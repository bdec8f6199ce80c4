"""Writes posting lists, for segments and for the unions that a query makes on the fly."""

import cython
from cython import address, bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    ONE,
    dispatched,
    f32,
    f32_p,
    popcount,
    trailing_zeros,
    u8,
    u8_p,
    u32,
    u32_p,
    u64,
    u64_p,
)
from cython.cimports.findling.storage.mapped import Column
from cython.cimports.findling.storage.packed import unpack, write_framed

# A list in at least one of so many documents is a bitmap; and has an impact for every document.
DENSE_SHARE = cython.declare(u64, 24)
DIRECT_SHARE = cython.declare(u64, 5)
MIN_DENSE = cython.declare(u32, 128)  # postings; a shorter list is searched as quickly.


def bm25_norm(k1: float, b: float, average_length: float) -> Norm:
    return Norm(k1 * (1 - b), k1 * b / average_length if average_length else 0)


def impact_norm(average_length: float) -> Norm:
    """An impact is tf / (tf + norm) in 255ths, rounded up, under this fixed norm."""
    return bm25_norm(1.5, 0.75, average_length)


@cython.final
@cython.cclass
class Encoder:
    """Holds one list at a time: the caller fills `docs`, `frequencies` and `count`.

    Only the low half of a frequency is written. The high half is the caller's.
    """

    def __init__(self, doc_count: u32, average_length: float, lengths: object) -> None:
        size: size_t = cast(size_t, doc_count) + 2
        self.doc_count = doc_count
        self.memory = Buffer()
        self.docs = cast(u64_p, self.memory.extend(21 * size))
        self.frequencies = self.docs + size
        self.norms = cast(f32_p, self.frequencies + size)
        self.impacts = cast(u8_p, self.norms + size)
        norm: Norm = impact_norm(average_length)
        doc: size_t
        if isinstance(lengths, Column):
            column: Column = lengths
            for doc in range(doc_count):
                self.norms[doc] = norm.base + norm.slope * unpack(address(column.values), doc)
        else:
            values: u64_p = cast(u64_p, cast(Buffer, lengths, typecheck=True).data)
            for doc in range(doc_count):
                self.norms[doc] = norm.base + norm.slope * values[doc]

    def write(self, out: Buffer, positions: u64_p, span_bits: u32, seldom: bint) -> cython.int:
        """Append the list, which uses it up. `out` must begin at a multiple of eight bytes.

        A list that is `seldom` ranked by is kept small at some cost in speed.
        """
        count: u32 = self.count
        dense: bint = count >= MIN_DENSE and count * DENSE_SHARE >= self.doc_count
        direct: bint = dense and not seldom and count * DIRECT_SHARE >= self.doc_count
        out.push_varint(count)
        header: u8_p = out.extend(2)
        header[0] = DENSE * dense | DIRECT * direct | span_bits << SPAN_SHIFT
        header[0] |= POSITIONAL if positions else 0
        _find_impacts(self.docs, self.frequencies, count, self.norms, self.impacts, header + 1)
        if dense:
            self._write_bitmap(out)
        else:
            write_framed(out, self.docs, count)
        if direct:
            self._write_direct_impacts(out)
        else:
            out.append(self.impacts, count)
        i: size_t
        if not positions:
            for i in range(count):
                self.frequencies[i] = cast(u32, self.frequencies[i])
            return write_framed(out, self.frequencies, count)
        surplus: u64 = _sum_surplus(self.frequencies, count)
        write_framed(out, self.frequencies, count + 1)
        return write_framed(out, positions, count + surplus)

    def _write_bitmap(self, out: Buffer) -> cython.int:
        words: size_t = (cast(size_t, self.doc_count) + 63) >> 6
        out.zeros(-out.size & 7)
        far_count: size_t = (words >> FAR_BITS) + 1
        bits: u64_p = cast(u64_p, out.zeros(11 * words + 4 * far_count))
        far_ranks: u32_p = cast(u32_p, bits + words)
        ranks: cython.p_ushort = cast(cython.p_ushort, far_ranks + far_count)
        tops: u8_p = cast(u8_p, ranks + words)
        i: size_t
        for i in range(self.count):
            doc: u64 = self.docs[i]
            bits[doc >> 6] |= ONE << (doc & 63)
            tops[doc >> 6] = max(tops[doc >> 6], self.impacts[i])
        rank: u32 = 0
        for i in range(words):
            if not i % (1 << FAR_BITS):
                far_ranks[i >> FAR_BITS] = rank
            ranks[i] = rank - far_ranks[i >> FAR_BITS]
            rank += popcount(bits[i])
        return 0

    def _write_direct_impacts(self, out: Buffer) -> cython.int:
        impacts: u8_p = out.zeros((cast(size_t, self.doc_count) + 63) >> 6 << 6)
        i: size_t
        for i in range(self.count):
            impacts[self.docs[i]] = self.impacts[i]
        return 0


@cfunc
@nogil
@exceptval(check=False)
def _find_impacts(
    docs: u64_p, frequencies: u64_p, count: size_t, norms: f32_p, impacts: u8_p, top: u8_p
) -> dispatched:
    highest: u8 = 0
    i: size_t
    for i in range(count):
        tf: f32 = cast(cython.int, frequencies[i])
        impact: u8 = min(cast(cython.int, 255 * tf / (tf + norms[docs[i]])) + 1, 255)
        impacts[i] = impact
        highest = max(highest, impact)
    top[0] = highest


@cfunc
@nogil
@exceptval(check=False)
def _sum_surplus(frequencies: u64_p, count: size_t) -> u64:
    """Replace each frequency by the sum of (tf - 1) before it, and return the whole sum."""
    total: u64 = 0
    i: size_t
    for i in range(count):
        tf: u32 = frequencies[i]
        frequencies[i] = total
        total += tf - 1
    frequencies[count] = total
    return total


@cython.final
@cython.cclass
class Tally:
    """Unites lists in time proportional to their sizes, however many there are.

    A bitmap marks the documents with a sum, and a second marks the first's words that are in use.
    """

    def __init__(self, doc_count: size_t) -> None:
        self.summary_size = (doc_count >> 12) + 1
        self.memory = Buffer()
        self.sums = cast(u64_p, self.memory.zeros(8 * (doc_count + 65 * self.summary_size)))
        self.touched = self.sums + doc_count
        self.touched_words = self.touched + 64 * self.summary_size

    def take(self, source: Encoder, highest: bint) -> cython.void:
        """Add the list's frequencies to the sums or, with `highest`, raise the sums to them."""
        i: size_t
        for i in range(source.count):
            doc: u64 = source.docs[i]
            tf: u64 = source.frequencies[i]
            self.sums[doc] = max(self.sums[doc], tf) if highest else self.sums[doc] + tf
            self.touched[doc >> 6] |= ONE << (doc & 63)
            self.touched_words[doc >> 12] |= ONE << (doc >> 6 & 63)

    def give(self, target: Encoder) -> cython.void:
        """Move the union into the encoder, and be empty again."""
        count: size_t = 0
        i: size_t
        for i in range(self.summary_size):
            while self.touched_words[i]:
                word: size_t = 64 * i + trailing_zeros(self.touched_words[i])
                self.touched_words[i] &= self.touched_words[i] - 1
                bits: u64 = self.touched[word]
                self.touched[word] = 0
                while bits:
                    doc: size_t = 64 * word + trailing_zeros(bits)
                    bits &= bits - 1
                    target.docs[count], target.frequencies[count] = doc, self.sums[doc]
                    self.sums[doc] = 0
                    count += 1
        target.count = count

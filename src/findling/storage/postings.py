"""Reads posting lists in place. `encoder` writes them, and docs/format.md gives the layout."""

import cython
from cython import address, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.machine import (
    ONE,
    dispatched,
    i64,
    popcount,
    trailing_zeros,
    u8,
    u32,
    u32_p,
    u64,
    u64_p,
)
from cython.cimports.findling.native.strings import Text
from cython.cimports.findling.storage.docset import DocSet
from cython.cimports.findling.storage.encoder import DENSE, DIRECT, POSITIONAL, SPAN_SHIFT
from cython.cimports.findling.storage.packed import (
    BLOCK,
    BLOCK_BITS,
    Ascending,
    Packed,
    Reader,
    ascend,
    read_ascending,
    read_bytes,
    read_packed,
    read_varint,
    unpack,
)

List = cython.typedef(cython.pointer[cython.const[Postings]])


@cython.final
@cython.freelist(32)
@cython.cclass
class PostingList:
    """The documents of one segment that hold a term. `owner` keeps the bytes alive."""

    def __len__(self) -> int:
        return self.postings.count

    def frequency_in(self, doc: u32) -> int:
        index: i64 = find_posting(address(self.postings), doc)
        return frequency(address(self.postings), index) if index >= 0 else 0

    def docs(self) -> DocSet:
        postings: List = address(self.postings)
        found: DocSet = DocSet(postings.doc_count)
        words: u64_p = found.words
        i: size_t
        if postings.dense:
            for i in range(found.word_count):
                words[i] = postings.bits[i]
            found.trim()
        else:
            for i in range(postings.count):
                doc: u32 = min(ascend(address(postings.docs), i), postings.doc_count - 1)
                words[doc >> 6] |= ONE << (doc & 63)
        return found

    def is_ordered(self) -> bool:
        docs: u32[64]
        previous: i64 = -1
        start: u32
        i: u32
        for start in range(0, self.postings.count, 64):
            for i in range(read_docs(address(self.postings), start, 64, docs)):
                if docs[i] <= previous:
                    return False
                previous = docs[i]
        return True

    def meets(self, others: DocSet) -> bool:
        """Whether any of its documents is among the others."""
        docs: u32[64]
        start: u32
        i: u32
        for start in range(0, self.postings.count, 64):
            for i in range(read_docs(address(self.postings), start, 64, docs)):
                if others.holds(docs[i]):
                    return True
        return False


def open_postings(owner: object, data: Text, doc_count: u32) -> PostingList:
    """The list in these bytes, or None if its arrays do not fit them."""
    opened: PostingList = PostingList.__new__(PostingList)
    opened.owner = owner
    postings: cython.pointer[Postings] = address(opened.postings)
    bounds: Reader = Reader(data.data, data.data + data.size, False)
    reader: cython.pointer[Reader] = address(bounds)
    postings.doc_count = doc_count
    postings.count = read_varint(reader)
    layout: u8 = read_bytes(reader, 1)[0]
    postings.top = read_bytes(reader, 1)[0]
    postings.dense = layout & DENSE != 0
    postings.direct = postings.dense and layout & DIRECT != 0
    postings.span_bits = layout >> SPAN_SHIFT
    words: size_t = (cast(size_t, doc_count) + 63) >> 6
    if postings.dense:
        read_bytes(reader, -cast(size_t, reader.at) & 7)
        postings.bits = cast(u64_p, read_bytes(reader, 8 * words))
        postings.ranks = cast(u32_p, read_bytes(reader, 4 * words))
        postings.tops = read_bytes(reader, words)
    else:
        postings.docs = read_ascending(reader, postings.count)
    postings.impacts = read_bytes(reader, 64 * words if postings.direct else postings.count)
    postings.surplus = read_ascending(reader, cast(size_t, postings.count) + 1)
    if reader.overrun or not 0 < postings.count <= doc_count:
        return None
    postings.positions = Packed(reader.at, 0, 0, 0)
    if layout & POSITIONAL:
        surplus: size_t = ascend(address(postings.surplus), postings.count)
        postings.positions = read_packed(reader, postings.count + surplus)
    return None if reader.overrun else opened


def find_posting(postings: List, doc: u32) -> i64:
    """The index of a document's posting, or -1."""
    if not postings.dense:
        docs: cython.pointer[cython.const[Ascending]] = address(postings.docs)
        block: size_t = _last_below(address(docs.bases), 0, docs.bases.last + 1, doc + ONE)
        offset: u64 = doc - unpack(address(docs.bases), block)
        index: size_t = _last_below(address(docs.offsets), block << BLOCK_BITS, BLOCK, offset + 1)
        if unpack(address(docs.offsets), index) == offset:
            return min(index, docs.offsets.last)
    elif doc < postings.doc_count and postings.bits[doc >> 6] >> (doc & 63) & 1:
        before: u64 = postings.bits[doc >> 6] & ((ONE << (doc & 63)) - 1)
        return min(postings.ranks[doc >> 6] + popcount(before), postings.count - 1)
    return -1


def seek(postings: List, docs: u32_p, count: u32, block: u32_p, indexes: u32_p) -> dispatched:
    """In a sparse list, find for each of some rising documents the posting that it would be.

    `block` is where the last call stopped. The searches take each step together, so that the CPU
    overlaps their memory accesses.
    """
    bases: Packed = postings.docs.bases
    offsets: Packed = postings.docs.offsets
    wanted: u32[MAX_SEEKS]
    at: size_t = block[0]
    i: u32
    if not count:
        return
    end: size_t = _last_below(address(bases), at, bases.last + 1 - at, docs[count - 1] + ONE)
    for i in range(count):
        indexes[i] = at
    _bisect_together(bases, docs, count, end + 1 - at, indexes)
    for i in range(count):
        wanted[i] = docs[i] - unpack(address(bases), indexes[i])
        indexes[i] <<= BLOCK_BITS
    _bisect_together(offsets, wanted, count, BLOCK, indexes)
    for i in range(count):
        indexes[i] = min(indexes[i], offsets.last)
    block[0] = min(end, bases.last)


@cfunc
@nogil
@exceptval(check=False)
def _bisect_together(
    array: Packed, wanted: u32_p, count: u32, size: u32, indexes: u32_p
) -> cython.void:
    """Move each index to the last of the next `size` elements that is at most the wanted one."""
    i: u32
    while size > 1:
        half: u32 = size >> 1
        for i in range(count):
            indexes[i] += half & -cast(u32, unpack(address(array), indexes[i] + half) <= wanted[i])
        size -= half


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _last_below(
    array: cython.pointer[cython.const[Packed]], first: size_t, size: size_t, limit: u64
) -> size_t:
    """The last of `size` elements that is below the limit, or the first. Bisects without branches."""
    while size > 1:
        half: size_t = size >> 1
        first += half & -cast(size_t, unpack(array, first + half) < limit)
        size -= half
    return first


def frequency(postings: List, index: u32) -> u32:
    return (
        1 + ascend(address(postings.surplus), index + 1) - ascend(address(postings.surplus), index)
    )


def read_docs(postings: List, start: u32, room: u32, docs: u32_p) -> u32:
    """Write the documents of up to `room` postings from `start` on, and return their number."""
    count: u32 = min(room, postings.count - start)
    last: u32 = postings.doc_count - 1
    i: u32
    if not postings.dense:
        for i in range(count):
            docs[i] = min(ascend(address(postings.docs), start + i), last)
        return count
    word: u32 = _word_of(postings, start)
    bits: u64 = postings.bits[word]
    for i in range(min(start - postings.ranks[word], 64)):
        bits &= bits - 1
    for i in range(count):
        while not bits and word < last >> 6:
            word += 1
            bits = postings.bits[word]
        docs[i] = min(64 * word + trailing_zeros(bits | ONE << 63), last)
        bits &= bits - 1
    return count


@cfunc
@nogil
@exceptval(check=False)
def _word_of(postings: List, index: u32) -> u32:
    """The word of a dense list that holds this posting."""
    word: u32 = 0
    size: u32 = (postings.doc_count + 63) >> 6
    while size > 1:
        half: u32 = size >> 1
        if postings.ranks[word + half] <= index:
            word += half
        size -= half
    return word

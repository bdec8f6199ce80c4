"""A posting list as it is stored: a header, its documents and frequencies, and its positions.

A long list has a table (`encoder`), which is searched in place. A short one is compact: Golomb
codes take a third of the room, and are unfolded into a table when the list is opened.
"""

import cython
from cython import address, bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import ONE, trailing_zeros, u32, u64
from cython.cimports.findling.native.strings import Text
from cython.cimports.findling.storage.encoder import Encoder
from cython.cimports.findling.storage.packed import (
    BitWriter,
    Reader,
    begin_bits,
    bit_width,
    end_bits,
    peek_bits,
    put_bits,
    unframe,
)
from cython.cimports.findling.storage.positions import Gaps, read_positions, write_positions
from cython.cimports.findling.storage.postings import (
    PostingList,
    Postings,
    hold_list,
    load_table,
    read_table,
)

Writers = cython.typedef(cython.pointer[BitWriter])
Readers = cython.typedef(cython.pointer[ListReader])

ALWAYS_COMPACT = cython.declare(u64, 32)  # postings
# A table's cost for each posting is highest in small segments: up to 4,096 documents, none has one.
COMPACT_AREA = cython.declare(u64, 1 << 24)  # postings × documents
MAX_SPAN_BITS = cython.declare(u32, 6)


def is_compact(count: u64, doc_count: u64) -> bint:
    return count <= ALWAYS_COMPACT or count * doc_count <= COMPACT_AREA


@cfunc
@nogil
@exceptval(check=False)
def _gap_order(count: u64, doc_count: u32) -> u32:
    """Lower than even gaps would want, because a word's documents tend to lie together."""
    return max(bit_width(doc_count), bit_width(count) + 2) - bit_width(count) - 2


def write_list(out: Buffer, encoder: Encoder, gaps: Gaps, seldom: bint) -> cython.int:
    """Append the encoder's list, which uses it up. It has positions unless there are no gaps."""
    compact: bint = is_compact(encoder.count, encoder.doc_count)
    out.reserve(16 + 16 * cast(size_t, encoder.count) * compact)
    writer: BitWriter = begin_bits(out, 0)
    _put_golomb(address(writer), encoder.count - 1, 0)
    _put_golomb(address(writer), gaps.span_bits + (gaps.span_bits > 0) if gaps.count else 1, 0)
    if compact:
        _put_postings(address(writer), encoder)
    filled: u32 = end_bits(out, writer)
    if not compact:
        encoder.write(out, gaps.count > 0, seldom)
    return write_positions(out, filled if compact else 0, gaps) if gaps.count else 0


@cfunc
@nogil
@exceptval(check=False)
def _put_postings(writer: Writers, encoder: Encoder) -> cython.void:
    order: u32 = _gap_order(encoder.count, encoder.doc_count)
    put_bits(writer, encoder.docs[0], bit_width(encoder.doc_count - 1))
    i: size_t
    for i in range(encoder.count):
        if i:
            _put_golomb(writer, encoder.docs[i] - encoder.docs[i - 1] - 1, order)
        _put_golomb(writer, cast(u32, encoder.frequencies[i]) - 1, 0)


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _put_golomb(writer: Writers, value: u64, order: u32) -> cython.void:
    """An exponential Golomb code: a width in unary, then so many bits and `order` more."""
    value += ONE << order
    width: u32 = bit_width(value) - 1
    put_bits(writer, ONE << (width - order), width - order + 1)
    put_bits(writer, value - (ONE << width), width)


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _take_golomb(reader: Readers, order: u32) -> u64:
    zeros: u32 = trailing_zeros(peek_bits(reader.data, min(reader.bit, reader.end)) | ONE << 31)
    reader.bit += zeros + 1
    return (ONE << (zeros + order)) + _take_bits(reader, zeros + order) - (ONE << order)


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _take_bits(reader: Readers, width: u32) -> u64:
    reader.bit += width
    return peek_bits(reader.data, min(reader.bit - width, reader.end)) & ((ONE << width) - 1)


@cfunc
@nogil
@exceptval(check=False)
def _read_header(data: Text) -> ListReader:
    reader: ListReader = ListReader(data.data, 0, 8 * data.size, 0, False, 0)
    reader.count = _take_golomb(address(reader), 0) + 1
    kind: u64 = _take_golomb(address(reader), 0)
    reader.positional, reader.span_bits = kind != 1, min(kind - (kind > 0), MAX_SPAN_BITS)
    return reader


@cfunc
@nogil
@exceptval(check=False)
def _take_postings(list: Readers, encoder: Encoder) -> u64:
    """Fill the encoder, and return the sum of the frequencies; 0 if the codes are malformed."""
    reader: ListReader = list[0]
    order: u32 = _gap_order(reader.count, encoder.doc_count)
    doc: u64 = _take_bits(address(reader), bit_width(encoder.doc_count - 1))
    total: u64 = 0
    i: size_t
    for i in range(reader.count):
        if i:
            doc += _take_golomb(address(reader), order) + 1
        tf: u64 = _take_golomb(address(reader), 0) + 1
        encoder.docs[i], encoder.frequencies[i] = doc, tf
        total += tf
    list[0], encoder.count = reader, reader.count
    return total if doc < encoder.doc_count and reader.bit <= reader.end else 0


@cfunc
@nogil
@exceptval(check=False)
def _rest(reader: ListReader) -> Reader:
    """The bytes that no code has touched."""
    used: size_t = (min(reader.bit, reader.end) + 7) >> 3
    return Reader(reader.data + used, reader.data + (reader.end >> 3), reader.bit > reader.end)


def compact_count(data: Text, doc_count: u32) -> size_t:
    """The number of postings if the list is compact, or 0."""
    count: u64 = _read_header(data).count
    return count if count <= doc_count and is_compact(count, doc_count) else 0


def unfold_list(owner: object, data: Text, encoder: Encoder) -> PostingList:
    """A compact list, for which the encoder has room; or None if it is malformed."""
    reader: ListReader = _read_header(data)
    total: u64 = _take_postings(address(reader), encoder)
    if not total:
        return None
    opened: PostingList = hold_list(encoder, reader.positional)
    opened.owner = opened.owner, owner
    rest: Reader = _rest(reader)
    if reader.positional:
        opened.postings.positions = read_positions(
            address(rest), reader.bit & 7, total, reader.span_bits
        )
    return None if rest.overrun else opened


def open_list(owner: object, data: Text, doc_count: u32) -> PostingList:
    """A list that has a table, or None if it is malformed. `owner` keeps the bytes alive."""
    opened: PostingList = PostingList.__new__(PostingList)
    opened.owner = owner
    return opened if _read_in_place(data, doc_count, address(opened.postings)) else None


@cfunc
@nogil
@exceptval(check=False)
def _read_in_place(data: Text, doc_count: u32, postings: cython.pointer[Postings]) -> bint:
    header: ListReader = _read_header(data)
    rest: Reader = _rest(header)
    if header.count > doc_count or not read_table(address(rest), header.count, doc_count, postings):
        return False
    if postings.positional:
        total: size_t = header.count + unframe(address(postings.counts), header.count)
        postings.positions = read_positions(address(rest), 0, total, header.span_bits)
    return not rest.overrun


def load_list(data: Text, encoder: Encoder) -> bint:
    """Put any list in an encoder with room for every document. False if it is malformed."""
    if compact_count(data, encoder.doc_count):
        reader: ListReader = _read_header(data)
        return _take_postings(address(reader), encoder) > 0
    postings: Postings
    if not _read_in_place(data, encoder.doc_count, address(postings)):
        return False
    load_table(address(postings), encoder)
    return True

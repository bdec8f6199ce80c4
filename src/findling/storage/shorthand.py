"""Two-byte codes for the commonest words of a segment, which go before general compression.

A block is compressed alone, and would otherwise spell out the vocabulary once more. See Fariña,
Navarro and Paramá, "Boosting text compression with word-based statistical encoding" (2012).

A word is any byte and the letters after it. A code begins with a lead: a byte that text hardly
ever holds. The first lead's codes stand for single bytes, so any data can be written.
"""

import cython
from cython import bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    GOLDEN,
    ONE,
    load64,
    store64,
    u8,
    u8_p,
    u32,
    u32_p,
    u64,
)
from cython.cimports.findling.native.strings import Text
from cython.cimports.findling.storage.packed import bit_width
from cython.cimports.libc.string import memcpy

Words = cython.typedef(cython.pointer[Word])
Ballots = cython.typedef(cython.pointer[Ballot])

LONGEST = cython.declare(size_t, 15)
MOST_READ = cython.declare(size_t, 6 << 20)  # bytes, to choose the words by.
LEAST_VOTES = cython.declare(u32, 5)  # A rarer word would not repay its place in the list.

_LEADS = bytes([*range(9), 11, 12, *range(14, 32), 127, *range(0xF5, 256)])
LEADS = cython.declare(u8[256], list(_LEADS.ljust(256)))
# The table has a page of 256 words for each lead, after one for the bytes that are no lead.
PAGES = cython.declare(u8[256], [_LEADS.find(byte) + 1 for byte in range(256)])
# Characters of two bytes count as letters. A longer one, as in Chinese, is a word by itself.
BEGINS_WORD = cython.declare(
    u8[256], [not (bytes([byte]).isalpha() or 0x80 <= byte < 0xE0) for byte in range(256)]
)
# Common words get second bytes that are common anyway, as zstd has one Huffman code for all.
_SECONDS = dict.fromkeys([*b" etaoinsr", *_LEADS[1:], *range(97, 127), *range(256)])
SECONDS = cython.declare(u8[256], list(_SECONDS))
WORD_LEADS = cython.declare(size_t, len(_LEADS) - 1)
MOST_WORDS = cython.declare(size_t, 256 * WORD_LEADS)
CODES = cython.declare(size_t, 256 * (len(_LEADS) + 1))
BLOCK = MAX_BLOCK
MAX_CODES = 2 * (PIECES + MAX_BLOCK)  # bytes
MAX_LISTING = MOST_WORDS * (LONGEST + 1)  # bytes

# These mask the first n of 16 bytes.
HEADS = cython.declare(u64[16], [(1 << 8 * min(n, 8)) - 1 for n in range(16)])
TAILS = cython.declare(u64[16], [(1 << 8 * max(n - 8, 0)) - 1 for n in range(16)])


def choose_words(sample: cython.const[u8][::1]) -> bytes:
    """List the words that the most pieces hold, each after its size.

    Those of one hash hold a majority vote. Repeats within a piece do not count: zstd finds them.
    """
    text: Buffer = _thinned(sample)
    bits: u32 = _slot_bits(text.size // 64)
    memory: Buffer = Buffer()
    ballots: Ballots = cast(Ballots, memory.zeros(cython.sizeof(Ballot) << bits))
    piece: size_t
    with cython.nogil:
        for piece in range(text.size // PIECE + 1):
            _vote(_piece(text, piece), piece + 1, ballots, bits)
    slot: size_t
    ranking: list = [
        cast(u64, ballots[slot].votes) << 32 | slot
        for slot in range(ONE << bits)
        if ballots[slot].votes >= LEAST_VOTES
    ]
    ranking.sort(reverse=True)
    listing: Buffer = Buffer()
    for entry in ranking[:MOST_WORDS]:
        word: Word = ballots[cast(u32, cast(u64, entry))].word
        listing.extend(1)[0] = _size(word)
        listing.append(cython.address(word), _size(word))
    return bytes(listing.view())


@cfunc
def _thinned(sample: cython.const[u8][::1]) -> Buffer:
    """Pieces from all over the sample."""
    size: size_t = len(sample)
    text: Buffer = Buffer()
    text.reserve(0)
    start: size_t = 0
    while start < size:
        text.append(cython.address(sample[start]), min(size - start, cast(size_t, PIECE)))
        start += max(cast(size_t, PIECE), PIECE * size // MOST_READ)
    return text


@cfunc
@nogil
@exceptval(check=False)
def _vote(piece: Text, voter: u32, ballots: Ballots, bits: u32) -> cython.void:
    cuts: u32[CUTS_ROOM]
    i: size_t
    for i in range(_find_cuts(piece, cuts)):
        size: size_t = cuts[i + 1] - cuts[i]
        word: Word = _word(piece.data + cuts[i], size)
        ballot: Ballots = ballots + _slot(word, bits)
        if (size > 2) & (size <= LONGEST) & (ballot.voter != voter):
            if not ballot.votes:
                ballot.word = word
            ballot.votes += 2 * _same(ballot.word, word) - 1
            ballot.voter = voter


@cython.final
@cython.cclass
class Shorthand:
    """The codes for a listing of words. One thread may abbreviate, and any number expand."""

    def __init__(self, listing: bytes) -> None:
        self.table = Buffer()
        table: Words = cast(Words, self.table.zeros(CODES * cython.sizeof(Word)))
        byte: size_t
        for byte in range(256):
            table[byte] = Word(byte, cast(u64, not PAGES[byte]) << 56)
            table[256 + byte] = Word(byte, ONE << 56)
        text: Buffer = _padded(listing)
        at: size_t = 0
        while at < text.size and self.count < MOST_WORDS:
            word: Word = _word(text.data + at + 1, text.data[at])
            table[_code(self.count)] = word
            self.count += 1
            at += 1 + _size(word)
        self.sizes = Buffer()
        sizes: u8_p = self.sizes.extend(CODES)
        code: size_t
        for code in range(CODES):
            sizes[code] = _size(table[code])

    def abbreviate(self, block: cython.const[u8][::1]) -> bytes:
        """The codes for up to PIECES pieces, after the number of bytes that each piece took."""
        if self.slots is None:
            _index_codes(self)
        text: Buffer = _padded(block)
        out: u8_p = text.reserve(2 * (PIECES + text.size))
        size: size_t = 2 * PIECES
        piece: size_t
        with cython.nogil:
            for piece in range(PIECES):
                taken: size_t = _abbreviate(self, _piece(text, piece), out + size)
                out[2 * piece], out[2 * piece + 1] = taken, taken >> 8
                size += taken
        return out[:size]

    def expand(self, codes: bytes, start: size_t, stop: size_t) -> bytes:
        """These bytes of the block, as far as it reaches."""
        size: size_t = len(codes)
        if size < 2 * PIECES or not start < min(stop, MAX_BLOCK):
            return b""
        data: u8_p = codes
        skipped: size_t = 2 * PIECES
        piece: size_t
        for piece in range(start // PIECE):
            skipped += data[2 * piece] | data[2 * piece + 1] << 8
        rest: Codes = Codes(data + min(skipped, size), data + size)
        origin: size_t = start - start % PIECE + _skip(self, cython.address(rest), start % PIECE)
        wanted: size_t = min(stop, MAX_BLOCK) - origin
        out: u8[EXPANSION_ROOM]
        found: size_t = _expand(self, rest.at, rest.end, out, wanted)
        return out[min(start - origin, found) : min(wanted, found)]


@cfunc
def _index_codes(shorthand: Shorthand):
    table: Words = cast(Words, shorthand.table.data)
    shorthand.slot_bits = _slot_bits(64 * shorthand.count)
    shorthand.slots = Buffer()
    slots: cython.p_ushort = cast(cython.p_ushort, shorthand.slots.zeros(2 << shorthand.slot_bits))
    rank: size_t
    for rank in reversed(range(shorthand.count)):
        slots[_slot(table[_code(rank)], shorthand.slot_bits)] = _code(rank)


@cfunc
@nogil
@exceptval(check=False)
def _code(rank: size_t) -> size_t:
    """A word's place in the table."""
    return (2 + rank % WORD_LEADS) << 8 | SECONDS[rank // WORD_LEADS]


@cfunc
@nogil
@exceptval(check=False)
def _abbreviate(shorthand: Shorthand, piece: Text, start: u8_p) -> size_t:
    table: Words = cast(Words, shorthand.table.data)
    slots: cython.p_ushort = cast(cython.p_ushort, shorthand.slots.data)
    bits: u32 = shorthand.slot_bits
    out: u8_p = start
    cuts: u32[CUTS_ROOM]
    i: size_t
    for i in range(_find_cuts(piece, cuts)):
        at: u8_p = piece.data + cuts[i]
        size: size_t = cuts[i + 1] - cuts[i]
        if PAGES[at[0]] or size > LONGEST:
            out[0] = LEADS[0]
            out = cast(u8_p, memcpy(out + (PAGES[at[0]] > 0), at, size)) + size
            continue
        word: Word = _word(at, size)
        code: size_t = slots[_slot(word, bits)]
        known: u64 = -cast(u64, _same(table[code], word))  # A mask, as a branch would often miss.
        written: u64 = LEADS[cast(u8, (code >> 8) - 1)] | (code & 255) << 8
        store64(out, written & known | word.head & ~known)
        store64(out + 8, word.tail)
        out += 2 & known | size & ~known
    return out - start


@cfunc
@nogil
@exceptval(check=False)
def _skip(shorthand: Shorthand, codes: cython.pointer[Codes], most: size_t) -> size_t:
    """Move past whole words of nearly `most` bytes, and return their size."""
    sizes: u8_p = shorthand.sizes.data
    at: u8_p = codes.at
    size: size_t = 0
    page: size_t = 0
    while at < codes.end and (size + LONGEST <= most or page):
        size += sizes[page << 8 | at[0]]
        page = PAGES[at[0]] & -cast(size_t, not page)
        at += 1
    codes.at = at
    return size


@cfunc
@nogil
@exceptval(check=False)
def _expand(shorthand: Shorthand, at: u8_p, end: u8_p, out: u8_p, wanted: size_t) -> size_t:
    """Every byte writes a word: a lead writes an empty one, and turns the page for the next."""
    table: Words = cast(Words, shorthand.table.data)
    size: size_t = 0
    page: size_t = 0
    while at < end and size < wanted:
        word: Word = table[page << 8 | at[0]]
        page = PAGES[at[0]] & -cast(size_t, not page)
        store64(out + size, word.head)
        store64(out + size + 8, word.tail)
        size += _size(word)
        at += 1
    return size


@cfunc
@nogil
@exceptval(check=False)
def _piece(text: Buffer, number: size_t) -> Text:
    start: size_t = min(number * PIECE, text.size)
    return Text(text.data + start, min(text.size - start, cast(size_t, PIECE)))


@cfunc
@nogil
@exceptval(check=False)
def _find_cuts(piece: Text, cuts: u32_p) -> size_t:
    """Write where each word begins, and where the last ends. Return the number of words."""
    count: size_t = piece.size > 0
    cuts[0] = 0
    at: size_t
    for at in range(1, piece.size):
        cuts[count] = at
        count += BEGINS_WORD[piece.data[at]]
    cuts[count] = piece.size
    return count


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _word(at: u8_p, size: size_t) -> Word:
    size = min(size, LONGEST)
    return Word(load64(at) & HEADS[size], load64(at + 8) & TAILS[size] | size << 56)


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _size(word: Word) -> size_t:
    return word.tail >> 56


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _same(left: Word, right: Word) -> bint:
    return not (left.head ^ right.head | left.tail ^ right.tail)


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _slot(word: Word, bits: u32) -> size_t:
    return (word.head * GOLDEN + word.tail) * GOLDEN >> (64 - bits)


@cfunc
def _slot_bits(wanted: size_t) -> u32:
    return min(bit_width(wanted | 1), 16)


@cfunc
def _padded(data: cython.const[u8][::1]) -> Buffer:
    """A copy that may be read a little past its end."""
    copy: Buffer = Buffer()
    copy.reserve(0)
    if len(data):
        copy.append(cython.address(data[0]), len(data))
    return copy

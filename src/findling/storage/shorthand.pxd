cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *

cdef enum:
    PIECE = 1 << 11  # bytes. Expanding can begin at any piece of a block.
    PIECES = 16
    MAX_BLOCK = PIECES * PIECE
    EXPANSION_ROOM = MAX_BLOCK + 16
    CUTS_ROOM = PIECE + 1

cdef struct Word:  # Up to 15 bytes, padded with zeros, and then their number.
    u64 head, tail

cdef struct Ballot:
    Word word
    u32 votes, voter  # The last piece that voted here, plus one.

cdef struct Codes:
    u8_p at, end

@cython.final
cdef class Shorthand:
    cdef Buffer table, slots
    cdef Buffer sizes  # Of the table's words, apart so that they stay in the CPU's cache.
    cdef size_t count
    cdef u32 slot_bits

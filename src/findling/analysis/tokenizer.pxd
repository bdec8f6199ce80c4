from findling.native.machine cimport *
from findling.native.strings cimport Text

cdef enum:
    # A token's flags. With a span of 0 it takes the next position. Otherwise it takes none, and
    # covers that many of those that follow: an identifier covers its parts.
    SPAN = 63
    PART = 64  # Not a word of its own, so it adds nothing to the length.
    FLAG_BITS = 7
    RUNNING = 128  # Of a script without spaces. Only queries need to know, so it is not stored.

    BATCH = 128  # `scan` stops at the first word's end after this many tokens,
    BATCH_ROOM = 256  # and so never writes more than this.
    MAX_TERM = 120  # bytes

cdef struct Token:
    u32 start, size, flags

cdef size_t scan(Text text, size_t* offset, Token* tokens) noexcept nogil
cdef bint fold_ascii(Text raw, u8_p term) noexcept nogil
cdef bytes fold_term(Text raw)
cdef u32 decode_character(Text text, size_t* offset) noexcept nogil

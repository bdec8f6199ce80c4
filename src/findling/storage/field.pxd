cimport cython
from findling.analysis.vocabulary cimport Vocabulary
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.native.strings cimport StringTable, Text

cdef enum:
    MAX_DOCS = 1 << 25  # In one segment: an occurrence is 25 bits of document, 32 of position, 7 of flags.
    SEPARATOR = -1  # As a u32, the code between two values of a field,
    GAP = 100  # which puts so many positions between them.

@cython.final
cdef class Field:
    cdef Vocabulary vocabulary
    cdef Buffer codes, ends, lengths
    cdef u64 length, position, total_length, filled

    cdef int add(self, Text text, Buffer mark_positions, Buffer mark_offsets) except -1 nogil
    cdef int add_lines(self, Text text) except -1 nogil
    cdef int separate(self) except -1 nogil
    cdef int end_document(self) except -1 nogil
    cdef size_t memory(self) noexcept nogil

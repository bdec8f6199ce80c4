cimport cython
from findling.analysis.tokenizer cimport MAX_TERM
from findling.native.machine cimport *
from findling.native.strings cimport StringTable, Text
from findling.storage.mapped cimport MappedFile
from findling.storage.packed cimport Packed

cdef enum:
    RUN_BITS = 4
    RUN = 1 << RUN_BITS  # terms

cdef struct Forks:  # For each term, the bytes that it shares with the one before, and the next byte.
    u8_p shared, following
    size_t end

cdef struct TermCursor:
    size_t number, size
    u8_p tail, end  # What is left of the run's tails.
    u8 letters[2 * MAX_TERM + 16]

cdef int write_terms(object container, StringTable table, u64_p order) except -1
cdef void reset(TermCursor* cursor) noexcept nogil

@cython.final
cdef class TermList:
    cdef MappedFile file
    cdef readonly size_t count
    cdef Forks _forks
    cdef Text tails
    cdef Packed starts

    cdef Forks forks(self) except *
    cdef int seek(self, TermCursor* cursor, size_t number) except -1 nogil
    cdef i64 lookup(self, Text text) except -2 nogil
    cpdef object starting_with(self, bytes prefix)
    cdef i64 _lower_bound(self, Text text, size_t first_run, TermCursor* cursor) except -1 nogil
    cdef int _head(self, size_t run, Text* out) except -1 nogil
    cdef int _run(self, size_t run, Text* out) except -1 nogil

cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *

cdef enum:
    # A list's layout byte.
    DENSE = 1
    DIRECT = 2
    POSITIONAL = 4
    SPAN_SHIFT = 5

    FAR_BITS = 10  # So many words of a bitmap hold no more postings than 16 bits can count.

cdef struct Norm:  # BM25 saturates as tf / (tf + base + slope * length).
    double base, slope

cdef Norm bm25_norm(double k1, double b, double average_length) noexcept nogil
cdef Norm impact_norm(double average_length) noexcept nogil

@cython.final
cdef class Encoder:
    cdef u32 doc_count, count
    cdef u64_p docs, frequencies
    cdef f32_p norms
    cdef u8_p impacts
    cdef Buffer memory

    cdef int write(self, Buffer out, u64_p positions, u32 span_bits, bint seldom) except -1 nogil
    cdef int _write_bitmap(self, Buffer out) except -1 nogil
    cdef int _write_direct_impacts(self, Buffer out) except -1 nogil

@cython.final
cdef class Tally:
    cdef u64_p sums, touched, touched_words
    cdef size_t summary_size
    cdef Buffer memory

    cdef void take(self, Encoder source, bint highest) noexcept nogil
    cdef void give(self, Encoder target) noexcept nogil

cimport cython
from findling.native.machine cimport *

cdef struct Entry:
    double score
    u64 key

@cython.final
cdef class TopHits:
    cdef Entry* entries
    cdef size_t size, capacity

    cdef bint is_full(self) noexcept nogil
    cdef void offer(self, double score, u64 key) noexcept nogil
    cdef void sort(self) noexcept nogil
    cdef void append(self, double score, u64 key) noexcept nogil

cdef TopHits new_top_hits(size_t capacity)
cdef void sort_entries(Entry* entries, size_t size) noexcept nogil

from findling.native.machine cimport *
from findling.search.collector cimport Collector

cdef enum:
    WORDS = 64  # In a window; a word is 64 documents.

cdef struct Window:
    size_t first, size  # words
    u64 candidates[WORDS]
    f32 bounds[WORDS]
    # The sparse lists, summed into what is in effect one more dense list.
    u64 sparse_bits[WORDS]
    f32 sparse_tops[WORDS]
    f32 sparse_bounds[64 * WORDS]

cdef dispatched sweep(Collector collector, size_t first) noexcept nogil

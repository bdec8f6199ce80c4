cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.native.strings cimport StringTable

@cython.final
cdef class Dictionary:
    cdef StringTable arrivals
    cdef size_t term_count
    cdef Buffer sorted_numbers, frequencies, member_starts, members, shared
    cdef u64_p order

    cdef void note_frequency(self, size_t term, u64 documents) noexcept nogil

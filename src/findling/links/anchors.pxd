cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.native.strings cimport StringTable, Text

@cython.final
cdef class AnchorTally:
    cdef object scratch
    cdef size_t budget
    cdef list runs
    cdef StringTable pairs
    cdef Buffer pair, entries, newest

    cdef int add(self, u32 page, Text text) except -1
    cdef dict _uses(self, size_t page)

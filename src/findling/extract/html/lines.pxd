cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.native.strings cimport Text

@cython.final
cdef class Lines:
    cdef Buffer written
    cdef bint spaced

    cdef int clear(self) except -1
    cdef int flow(self, Text text) except -1
    cdef int keep(self, Text text) except -1
    cdef int space(self) except -1
    cdef int end_line(self) except -1
    cdef Text since(self, size_t start) noexcept
    cdef str string(self)

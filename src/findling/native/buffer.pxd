cimport cython
from findling.native.machine cimport *

cdef enum:
    SLACK = 64  # Bytes past the end that may be touched, so that kernels can move whole words.

@cython.final
cdef class Buffer:
    cdef u8_p data
    cdef readonly size_t size
    cdef size_t capacity

    cdef u8_p reserve(self, size_t size) except NULL nogil
    cdef u8_p extend(self, size_t size) except NULL nogil
    cdef u8_p zeros(self, size_t size) except NULL nogil
    cdef int append(self, const void* data, size_t size) except -1 nogil
    cdef int push(self, u64 value) except -1 nogil
    cdef int push_varint(self, u64 value) except -1 nogil

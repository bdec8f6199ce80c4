cimport cython
from findling.native.machine cimport *
from findling.native.strings cimport Text
from findling.storage.mapped cimport MappedFile
from findling.storage.packed cimport *

@cython.final
cdef class Lexicon:
    cdef MappedFile file
    cdef readonly size_t count
    cdef u64 seed
    cdef Text blob
    cdef Framed starts
    cdef Packed slots

    cdef int load(self, size_t number, Text* out) except -1 nogil
    cdef i64 lookup(self, Text text) except -2 nogil

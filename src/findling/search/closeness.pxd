cimport cython
from findling.native.machine cimport *
from findling.search.occurrences cimport Occurrences
from findling.storage.terms cimport FieldIndex

cdef enum:
    MOST_WORDS = 64  # Of a query, for which closeness counts.

@cython.final
cdef class Closeness:
    cdef list words, found, docs
    cdef FieldIndex field

    cdef int count(self, u32 doc, u64 pairs, u32_p meetings) except -1
    cdef Occurrences _load(self, size_t word, u32 doc)

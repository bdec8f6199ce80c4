cimport cython
from findling.native.machine cimport *
from findling.search.collector cimport Clause, Formula
from findling.search.concept cimport Concept
from findling.storage.postings cimport PostingList
from findling.storage.terms cimport FieldIndex

cpdef double bm25_idf(double frequency, double doc_count) noexcept

@cython.final
cdef class Weighting:
    cdef Formula formula
    cdef double k1, b
    cdef dict fields
    cdef tuple all_names

    cdef tuple names(self, Concept concept)
    cdef double weight(self, Concept concept, u64 doc_count) noexcept
    cdef PostingList fill(self, Clause* clause, Concept concept, FieldIndex field, double weight, dict averages)

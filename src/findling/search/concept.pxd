cimport cython
from findling.native.machine cimport *
from findling.query.nodes cimport Word
from findling.storage.postings cimport PostingList
from findling.storage.terms cimport FieldIndex, TermIndex

@cython.final
cdef class Concept:
    cdef readonly Word word
    cdef public double repeats, share
    cdef readonly u64 frequency
    cdef list stemmers, inflected, exact, chains
    cdef dict lists
    cdef TermIndex resolved
    cdef i64 stem
    cdef list numbers

    cdef int admit(self, Word word) except -1
    cpdef PostingList postings(self, FieldIndex field)
    cpdef list forms(self, TermIndex words)
    cpdef list matchers(self, FieldIndex field)
    cdef int _resolve(self, TermIndex words) except -1
    cdef tuple _look_up(self, TermIndex words)
    cdef PostingList _build(self, FieldIndex field)
    cdef list _chain_matchers(self, FieldIndex field)

cdef Concept new_concept(Word word, list stemmers)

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
    cdef Concept namesake
    cdef tuple spellings
    cdef list stemmers, stems
    cdef bint has_chains
    cdef dict found

    cpdef PostingList postings(self, FieldIndex field)
    cpdef list forms(self, TermIndex words)
    cpdef list matchers(self, FieldIndex field, list docs)
    cdef object _resolve(self, TermIndex words)
    cdef object _look_up(self, TermIndex words)
    cdef bint _inflects(self, Word word) noexcept
    cdef PostingList _build(self, FieldIndex field)
    cdef list _chain_matchers(self, FieldIndex field)

cdef Concept new_concept(tuple spellings, list stemmers)

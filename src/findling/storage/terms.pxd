cimport cython
from findling.native.machine cimport *
from findling.native.strings cimport Text
from findling.storage.lexicon cimport Lexicon
from findling.storage.mapped cimport Column, MappedFile
from findling.storage.packed cimport *
from findling.storage.postings cimport PostingList

@cython.final
cdef class TermIndex:
    cdef MappedFile file
    cdef readonly Lexicon terms, stems
    cdef Framed member_starts
    cdef Packed members, frequencies

    cpdef list forms(self, size_t stem)

@cython.final
cdef class FieldIndex:
    cdef readonly TermIndex words
    cdef readonly str name
    cdef readonly u32 doc_count
    cdef readonly u64 total_length, filled
    cdef readonly double average_length
    cdef Text lists
    cdef Framed starts
    cdef Column _lengths, _peaks
    cdef list spare_tools

    cpdef PostingList postings(self, size_t number)
    cpdef PostingList term_postings(self, bytes term)
    cpdef PostingList stem_postings(self, size_t stem)
    cpdef Column lengths(self)
    cpdef Column peaks(self)

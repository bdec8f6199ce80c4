cimport cython
from findling.native.machine cimport *
from findling.query.nodes cimport Group, Phrase, Word
from findling.search.concept cimport Concept
from findling.search.phrase cimport PhraseMatcher
from findling.storage.docset cimport DocSet
from findling.storage.terms cimport FieldIndex

@cython.final
cdef class Plan:
    cdef readonly object snapshot
    cdef readonly Group tree
    cdef readonly list concepts
    cdef readonly bint all_fields
    cdef object language
    cdef list stemmers
    cdef dict known

    cdef Concept _concept(self, Word word)
    cdef int _bind(self, object node, bint scored) except -1
    cdef int _count(self, Concept concept) except -1
    cdef bint _is_held(self, Concept concept) except -1
    cpdef list fields(self, object segment, str name)
    cpdef list lists(self, object segment, Concept concept)
    cpdef PhraseMatcher matcher(self, Phrase phrase, FieldIndex field)
    cpdef list matchers(self, object segment, Phrase phrase)
    cpdef DocSet docs(self, object segment, object node)
    cpdef DocSet narrow(self, object segment, DocSet docs, list must, list must_not)

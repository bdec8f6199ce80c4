cimport cython

cpdef enum Match:
    INFLECTED
    EXACT
    PREFIX
    FUZZY

@cython.final
cdef class Word:
    cdef public bytes term
    cdef public tuple parts
    cdef public Match match
    cdef public str field, text
    cdef public Py_ssize_t start, edits
    cdef public Py_ssize_t key

@cython.final
cdef class Phrase:
    cdef readonly list words
    cdef readonly list widths
    cdef readonly str field
    cdef readonly Py_ssize_t slop

@cython.final
cdef class Filter:
    cdef readonly str name
    cdef readonly object value

@cython.final
cdef class Group:
    cdef readonly list must, should, must_not, filters, boosts

    cpdef list words(self)
    cdef bint has_words(self) noexcept

cdef Word new_word(bytes term, tuple parts, Match match, str field, str text)

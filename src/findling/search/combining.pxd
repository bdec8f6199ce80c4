from findling.native.machine cimport *
from findling.search.phrase cimport PhraseMatcher
from findling.storage.docset cimport DocSet
from findling.storage.postings cimport PostingList
from findling.storage.terms cimport FieldIndex

cdef PostingList unite(FieldIndex field, list lists, list phrases)
cdef DocSet phrase_docs(PhraseMatcher phrase)

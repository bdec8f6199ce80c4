cimport cython
from findling.native.machine cimport *
from findling.search.concept cimport Concept
from findling.search.plan cimport Plan
from findling.search.scoring cimport Weighting
from findling.search.top cimport TopHits
from findling.storage.postings cimport MAX_SEEKS
from findling.storage.terms cimport FieldIndex

cdef struct Parts:
    double long_text, exact, title, near, coverage, links, fresh, clicks

cdef struct Hit:
    double score
    Parts parts
    double norm, forgiving_norm  # The counts at which a word scores half of its weight.
    double held  # The weight of the words that it holds.
    u32 in_title
    u64 in_content  # A bit for each of the first words.

cdef struct Batch:  # Hits of one segment, by rising document.
    size_t size
    u32 docs[MAX_SEEKS]
    Hit hits[MAX_SEEKS]

@cython.final
cdef class Lifts:
    cdef Weighting weighting
    cdef Parts shares
    cdef list labels

    cdef int rerank(self, Plan plan, TopHits hits, size_t count, object clicks) except -1
    cdef int _lift(self, Plan plan, object segment, object clicks, Batch* batch) except -1
    cdef int _set_norms(self, Plan plan, object segment, size_t words, Batch* batch) except -1
    cdef int _add_word(self, Plan plan, object segment, Concept word, u64 bit, double weight, Batch* batch) except -1
    cdef int _score_as_typed(self, dict fields, Concept word, Batch* batch, double* scores) except -1
    cdef int _add_closeness(self, FieldIndex content, list words, double* weights, Batch* batch) except -1
    cdef int _add_shares(self, FieldIndex title, double asked, Batch* batch) except -1
    cdef int _add_priors(self, object segment, object clicks, Batch* batch) except -1

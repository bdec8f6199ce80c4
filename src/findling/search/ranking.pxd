from findling.native.machine cimport *
from findling.search.plan cimport Plan
from findling.search.scoring cimport Weighting
from findling.search.top cimport TopHits

cdef double RANK_UNIT
cdef i64 UNIX_EPOCH

cpdef TopHits top_by_score(Plan plan, Weighting weighting, size_t count)
cpdef TopHits top_by_date(list segments, list matches, size_t count)

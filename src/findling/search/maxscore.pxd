from findling.search.collector cimport Collector

cdef void collect(Collector collector) noexcept nogil

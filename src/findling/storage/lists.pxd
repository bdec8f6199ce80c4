from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.native.strings cimport Text
from findling.storage.encoder cimport Encoder
from findling.storage.positions cimport Gaps
from findling.storage.postings cimport PostingList

cdef struct ListReader:
    u8_p data
    size_t bit, end
    u64 count
    bint positional
    u32 span_bits

cdef bint is_compact(u64 count, u64 doc_count) noexcept nogil
cdef int write_list(Buffer out, Encoder encoder, Gaps gaps, bint seldom) except -1 nogil
cdef size_t compact_count(Text data, u32 doc_count) noexcept nogil
cdef PostingList open_list(object owner, Text data, u32 doc_count)
cdef PostingList unfold_list(object owner, Text data, Encoder encoder)
cdef bint load_list(Text data, Encoder encoder) noexcept nogil

cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *

cdef struct Text:
    u8_p data
    size_t size

cdef Text text_of(bytes data) noexcept
cdef bytes bytes_of(Text text)
cdef bytes utf8_of(str text)
cdef size_t count_characters(Text text) noexcept nogil
cdef u64 hash_text(Text text, u64 seed) noexcept nogil
cdef int compare_texts(Text left, Text right) noexcept nogil

@cython.final
cdef class StringTable:
    cdef readonly u32 count
    cdef readonly u64 seed
    cdef Buffer blob, starts, slots
    cdef u64 mask

    cdef Text at(self, u32 number) noexcept nogil
    cdef i64 find(self, Text text) noexcept nogil
    cdef i64 intern(self, Text text) except -1 nogil
    cdef i64 append(self, Text text) except -2 nogil
    cdef size_t memory(self) noexcept nogil
    cdef u64_p _slot(self, Text text, u64 tag) noexcept nogil
    cdef int _fill(self, u64_p slot, Text text, u64 tag) except -1 nogil
    cdef int _grow(self) except -1 nogil
    cdef Buffer sorted_numbers(self)

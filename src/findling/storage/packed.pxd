from findling.native.buffer cimport Buffer
from findling.native.machine cimport *

cdef enum:
    BLOCK_BITS = 5
    BLOCK = 1 << BLOCK_BITS

cdef struct Reader:
    u8_p at, end
    bint overrun

cdef struct Packed:
    u8_p data
    u64 mask
    size_t last  # The highest index that may be read.
    u32 width  # bits

cdef struct Ascending:
    Packed bases  # The first value of each block,
    Packed offsets  # and each value's distance from that.

# These two are here so that every kernel can inline them. They never read outside the array,
# whatever index a damaged file leads to.
cdef inline u64 unpack(const Packed* array, size_t index) noexcept nogil:
    cdef size_t bit = min(index, array.last) * array.width
    return load64(array.data + (bit >> 3)) >> (bit & 7) & array.mask

cdef inline u64 ascend(const Ascending* array, size_t index) noexcept nogil:
    return unpack(&array.bases, index >> BLOCK_BITS) + unpack(&array.offsets, index)

cdef u32 bit_width(u64 value) noexcept nogil
cdef int write_packed(Buffer out, u64_p values, size_t count) except -1 nogil
cdef int write_ascending(Buffer out, u64_p values, size_t count) except -1 nogil
cdef u8_p read_bytes(Reader* reader, size_t size) noexcept nogil
cdef u64 read_varint(Reader* reader) noexcept nogil
cdef Packed read_packed(Reader* reader, size_t count) noexcept nogil
cdef Ascending read_ascending(Reader* reader, size_t count) noexcept nogil

from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.storage.packed cimport *

cdef enum:
    # A block's header: the width of its wide gaps, and a code for how much narrower the others are.
    WIDTH_BITS = 6
    HEADER_BITS = WIDTH_BITS + 3

cdef struct Gaps:  # Each lies above `span_bits` bits that hold its occurrence's span less one.
    u64_p values
    size_t count
    u32 span_bits

cdef struct Positions:
    Packed starts  # The bit at which each block begins, counted from `origin`.
    u8_p data
    size_t origin, end  # bits
    size_t last  # The highest index.
    u32 span_bits

cdef struct GapReader:  # Valid to the end of its block.
    u8_p data
    size_t bit
    u64 narrow  # A flag for each gap to come.
    u32 width, saving  # bits

cdef inline GapReader gaps_from(const Positions* positions, size_t index) noexcept nogil:
    cdef size_t bit = min(positions.origin + unpack(&positions.starts, index >> BLOCK_BITS), positions.end)
    cdef u64 header = peek_bits(positions.data, bit), flags = header >> HEADER_BITS
    cdef u32 width = header & 63, code = header >> WIDTH_BITS & 7, passed = index & (BLOCK - 1)
    cdef u32 saving = min(code + (code > 0), width)
    cdef size_t flag_count = min(positions.last - (index - passed), <size_t>BLOCK - 1) + 1 if code else 0
    bit += HEADER_BITS + flag_count + passed * width - saving * popcount(flags & ((ONE << passed) - 1))
    return GapReader(positions.data, bit, flags >> passed, width, saving)

cdef inline u64 next_gap(GapReader* reader) noexcept nogil:
    cdef u32 width = reader.width - (reader.saving & -(reader.narrow & 1))
    reader.narrow >>= 1
    reader.bit += width
    return peek_bits(reader.data, reader.bit - width) & ((ONE << width) - 1)

cdef int write_positions(Buffer out, u32 filled, Gaps gaps) except -1 nogil
cdef Positions read_positions(Reader* reader, u32 filled, size_t count, u32 span_bits) noexcept nogil
cdef Positions no_positions() noexcept nogil

"""The positions of a list, as gaps in blocks of 32. Any gap is read directly.

Gaps vary too much for one width: a word comes in bursts, and its first gap in a document is its
whole position. So a block has two widths and a flag for each gap, and counting flags finds a gap.
"""

import cython
from cython import address, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    ONE,
    dispatched,
    leading_zeros,
    popcount,
    u8,
    u32,
    u64,
    u64_p,
)
from cython.cimports.findling.storage.packed import (
    BLOCK,
    BLOCK_BITS,
    BitWriter,
    Packed,
    Reader,
    begin_bits,
    bit_width,
    end_bits,
    put_bits,
    read_packed,
    write_packed,
)

MOST_SAVING = cython.declare(u32, 8)  # bits
NOTHING = cython.declare(u8[16], [0] * 16)


def write_positions(out: Buffer, filled: u32, gaps: Gaps) -> cython.int:
    """Append at least one gap, after the `filled` bits of the last byte."""
    blocks: size_t = (gaps.count + BLOCK - 1) >> BLOCK_BITS
    room: size_t = 16 + 14 * blocks + 6 * gaps.count
    starts: u64_p = cast(u64_p, cast(size_t, out.reserve(room + 16 * blocks + 16) + room) + 7 & ~7)
    headers: u64_p = starts + blocks
    _plan_blocks(gaps, starts, headers)
    if blocks > 1:
        write_packed(out, starts, blocks)
    writer: BitWriter = begin_bits(out, 0 if blocks > 1 else filled)
    _write_blocks(address(writer), gaps, headers)
    end_bits(out, writer)
    return 0


@cfunc
@nogil
@exceptval(check=False)
def _plan_blocks(gaps: Gaps, starts: u64_p, headers: u64_p) -> dispatched:
    """Find where each block begins, and its header with its flags."""
    bit: u64 = 0
    block: size_t
    i: size_t
    for block in range((gaps.count + BLOCK - 1) >> BLOCK_BITS):
        values: u64_p = gaps.values + block * BLOCK
        count: size_t = min(gaps.count - block * BLOCK, cast(size_t, BLOCK))
        seen: u64 = 0
        for i in range(count):
            seen |= values[i]
        width: u32 = bit_width(seen)
        saving: u32 = _best_saving(values, count, width)
        flags: u64 = 0
        for i in range(count if saving else 0):
            flags |= cast(u64, not values[i] >> (width - saving)) << i
        starts[block] = bit
        headers[block] = flags << HEADER_BITS | (saving - (saving > 0)) << WIDTH_BITS | width
        bit += HEADER_BITS + count * (width + (saving > 0)) - saving * popcount(flags)


@cfunc
@nogil
@exceptval(check=False)
def _best_saving(values: u64_p, count: size_t, width: u32) -> u32:
    """By how many bits to narrow the gaps that allow it; 0 if that would not repay the flags."""
    tally: u64 = 0  # Byte n counts the gaps that could spare n + 1 bits or, for the last, more.
    i: size_t
    for i in range(count):
        spare: u64 = min(max(leading_zeros(values[i] | 1) + width, 65) - 64, MOST_SAVING)
        tally += ONE << 8 * (spare - 1)
    best: u32 = 0
    most: size_t = count
    narrow: size_t = 0
    saving: u32
    for saving in range(MOST_SAVING, 1, -1):
        narrow += tally >> 8 * (saving - 1) & 255
        best = saving if narrow * saving > most else best
        most = max(most, narrow * saving)
    return best


@cfunc
@nogil
@exceptval(check=False)
def _write_blocks(out: cython.pointer[BitWriter], gaps: Gaps, headers: u64_p) -> dispatched:
    writer: BitWriter = out[0]
    block: size_t
    i: size_t
    for block in range((gaps.count + BLOCK - 1) >> BLOCK_BITS):
        count: size_t = min(gaps.count - block * BLOCK, cast(size_t, BLOCK))
        header: u64 = headers[block]
        code: u32 = header >> WIDTH_BITS & 7
        put_bits(address(writer), header, HEADER_BITS + (count if code else 0))
        for i in range(count):
            saving: u32 = (code + 1) & -(header >> (HEADER_BITS + i) & 1)
            put_bits(address(writer), gaps.values[block * BLOCK + i], (header & 63) - saving)
    out[0] = writer


def read_positions(
    reader: cython.pointer[Reader], filled: u32, count: size_t, span_bits: u32
) -> Positions:
    """The rest of the reader's bytes, and of the byte before them if that is `filled` in part."""
    blocks: size_t = (count + BLOCK - 1) >> BLOCK_BITS
    positions: Positions = no_positions()
    if blocks > 1:
        positions.starts, filled = read_packed(reader, blocks), 0
    positions.data, positions.origin = reader.at - (filled > 0), filled
    positions.end = 8 * (reader.end - positions.data)
    positions.last, positions.span_bits = count - 1, span_bits
    reader.overrun |= not 0 < blocks <= positions.end
    return positions


def no_positions() -> Positions:
    """Never asked for, but safe to read."""
    return Positions(Packed(address(NOTHING[0]), 0, 0, 0), address(NOTHING[0]), 0, 0, 0, 0)
